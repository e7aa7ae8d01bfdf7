use std::process::Command;

use rustix::process::Signal;

use super::launchpad_server::{Launchpad, Publication};
use super::server::Server;
use super::{desk_with_packages, in_pipeline, publish_command, stop_when};
use crate::support::{Desk, Ran, column, inside, repository, run};

const NOBLE: &str = "1.2.0-1~ppa1~ubuntu24.04.1";
const ORIG: &str = "kiln_1.2.0.orig.tar.gz";

struct Bench {
    desk: Desk,
    launchpad: Server<Launchpad>,
}

impl Bench {
    fn new(launchpad: Launchpad) -> Self {
        let desk = desk_with_packages();
        desk.sh("mkdir incoming; touch uploads; echo 'echo >>uploads' >after-upload");
        desk.write("dput.cf", "[here]\nmethod = local\nincoming = incoming\npost_upload_command = sh after-upload\n");
        let launchpad = Launchpad { incoming: desk.path("incoming"), keys: desk.path("keys"), ..launchpad };
        Self { desk, launchpad: Server::start(launchpad) }
    }

    fn command_to(&self, ppa: &str, arguments: &str) -> Command {
        let arguments = format!("--to {ppa} --dput-config dput.cf --dput-target here {arguments}");
        let mut command = publish_command(&self.desk, &arguments);
        command.env("GNUPGHOME", self.desk.path("keys"));
        command.env("GPACK_LAUNCHPAD_API", format!("{}/devel", self.launchpad.url));
        command
    }

    fn command(&self, arguments: &str) -> Command {
        self.command_to("ppa:potter/kiln", arguments)
    }

    fn publish(&self, arguments: &str) -> Ran {
        run(&mut self.command(arguments))
    }

    fn uploads(&self) -> usize {
        self.desk.read("uploads").len()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        run(Command::new("gpgconf").env("GNUPGHOME", self.desk.path("keys")).args(["--kill", "gpg-agent"]));
    }
}

fn earlier(version: &str, series: &str, status: &'static str) -> Publication {
    let (name, version, series) = ("kiln".to_owned(), version.to_owned(), series.to_owned());
    Publication { name, version, series, status, ..Publication::default() }
}

#[test]
fn signed_copies_go_up_for_each_series_and_a_backend_after_its_core() {
    let bench = Bench::new(Launchpad { outages: 2, ..Launchpad::default() });
    bench.desk.sh("find core zip -type f | xargs sha256sum >before");
    bench.publish("zip core --dry-run").exits(0).says("would be uploaded").says("is not on the account of potter");
    assert_eq!(bench.uploads(), 0);

    let report = bench.publish("zip core --format json").exits(0).json();
    assert_eq!(column(&report["packages"], "source"), ["kiln", "kiln", "kiln-zip"]);
    assert_eq!(column(&report["packages"][1]["builds"], "name"), ["noble amd64", "noble ppc64el", "noble arm64"]);
    assert_eq!(report["enable"], "sudo add-apt-repository ppa:potter/kiln");
    assert_eq!(bench.launchpad.state().publications[2].name, "kiln-zip");
    bench.desk.sh("find core zip -type f | xargs sha256sum | cmp - before");
    bench.desk.sh(&format!("dpkg-source -x incoming/kiln_{NOBLE}.dsc unpacked"));

    bench.desk.sh("rm -r cache");
    bench.publish("zip core").exits(0).says("uploaded earlier");
    assert_eq!(bench.uploads(), 3);
}

#[test]
fn the_orig_tarball_goes_only_while_the_ppa_lacks_it() {
    let bench = Bench::new(Launchpad::default());
    let has_orig = |folder: &str| {
        let report = bench.publish(&format!("{folder} --format json")).exits(0).json();
        report["packages"][0]["files"].as_array().unwrap().contains(&ORIG.into())
    };
    // Its owner has signed this one already.
    bench.desk.sh("export GNUPGHOME=$PWD/keys; cd core/ubuntu-jammy; changes=$(ls *.changes)
        gpg --batch --clearsign $changes; mv $changes.asc $changes");
    assert!(has_orig("core/ubuntu-jammy"));
    assert!(!has_orig("core/ubuntu-noble"));
}

#[test]
fn a_failed_build_shows_its_cause_and_holds_its_backend() {
    let bench = Bench::new(Launchpad { arm_ending: Some("Failed to build"), ..Launchpad::default() });
    let ran = bench.publish("core/ubuntu-noble zip").exits(1);
    ran.says("fatal error: glaze.h").says("failed in noble arm64.").says("held back");
    bench.launchpad.state().arm_ending = Some("Dependency wait");
    bench.publish("core/ubuntu-noble --again").exits(1).says("Missing build dependencies: libglaze-dev");
    assert_eq!(bench.uploads(), 1);
}

#[test]
fn what_launchpad_would_reject_is_found_before_any_upload() {
    let bench = Bench::new(Launchpad::default());
    let refused_after = |publication: Publication, reason: &str| {
        // The older ones push it off the first pages.
        let older = (1..6).map(|minor| earlier(&format!("0.{minor}-1"), "noble", "Superseded"));
        bench.launchpad.state().publications = [publication].into_iter().chain(older).collect();
        bench.publish("core").exits(2).says(reason);
    };
    refused_after(earlier("1.3.0-1", "noble", "Published"), "is older");
    refused_after(earlier(NOBLE, "noble", "Deleted"), "before (deleted in noble)");
    refused_after(earlier(NOBLE, "noble", "Published"), "with another kiln_");
    let other_orig =
        Publication { files: [(ORIG.to_owned(), "0".repeat(64))].into(), ..earlier("1.2.0-0", "noble", "Deleted") };
    refused_after(other_orig.clone(), &format!("ppa:potter/kiln has a {ORIG} with other bytes"));
    refused_after(Publication { is_ubuntus: true, ..other_orig }, &format!("Ubuntu has a {ORIG} with other bytes"));

    bench.launchpad.state().publications.clear();
    run(&mut bench.command_to("PPA:~potter/ubuntu/oven", "core")).exits(2).says("ppa:potter/oven does not exist");
    bench.publish("core --key nobody@example.org").exits(2).says("no secret key for nobody@example.org");
    bench.publish("core/fedora-44").exits(2).says("--distro ubuntu");
    bench.publish("core --chroot x").exits(2).says("mean nothing to ppa:potter/kiln");
    bench.desk.replace("dput.cf", "[here]", "[there]");
    bench.publish("core --dry-run").exits(2).says("No host here found");
    bench.desk.replace("dput.cf", "[there]", "[here]");
    bench.launchpad.state().obsolete_series = Some("noble");
    bench.publish("core").exits(2).says("does not build for noble");

    let changes = format!("core/ubuntu-noble/kiln_{NOBLE}_source.changes");
    bench.desk.write(&format!("core/ubuntu-noble/{ORIG}"), "other");
    bench.publish("core").exits(2).says("is not the file that");
    bench.desk.replace(&changes, "Distribution: noble", "Distribution: UNRELEASED");
    bench.publish("core").exits(2).says("is for `UNRELEASED`");
    bench.desk.replace(&changes, "Architecture: source", "Architecture: source amd64");
    bench.publish("core").exits(2).says("takes only source");
    bench.desk.replace("core/ubuntu-noble/debian/changelog", "(1.2.0-", "(1.3.0-");
    bench.publish("core").exits(2).says("holds no source package of its packaging's version");
    assert_eq!(bench.uploads(), 0);
}

#[test]
fn an_upload_that_never_shows_fails_and_goes_again_only_on_request() {
    let bench = Bench::new(Launchpad { is_stalled: true, ..Launchpad::default() });
    bench.publish("core/ubuntu-noble --no-wait").exits(0).says("submitted");
    bench.publish("core/ubuntu-noble --no-wait").exits(0).says("uploaded earlier");
    bench.publish("core/ubuntu-noble --arrival 100ms").exits(1).says("probably rejected");
    assert_eq!(bench.uploads(), 1);
    bench.desk.sh("rm incoming/*");
    bench.launchpad.state().is_stalled = false;
    bench.publish("core/ubuntu-noble --again").exits(0);
    assert_eq!(bench.uploads(), 2);
}

#[test]
fn a_run_killed_inside_dput_waits_for_its_upload_to_show() {
    let bench = Bench::new(Launchpad { is_stalled: true, ..Launchpad::default() });
    // This lasts as long as dput does.
    bench.desk.append("after-upload", "while kill -0 $PPID && [ -f uploads ]; do sleep 0.1; done\n");
    assert_eq!(stop_when(bench.command("core/ubuntu-noble"), Signal::KILL, || bench.uploads() == 1), None);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| bench.publish("core/ubuntu-noble"));
        // After this many requests, the second run has long found the PPA empty.
        let before = bench.launchpad.state().requests;
        while bench.launchpad.state().requests < before + 20 && !second.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        bench.launchpad.state().is_stalled = false;
        second.join().unwrap().exits(0).says("Waiting up to 20m").says("uploaded earlier");
    });
    assert_eq!(bench.uploads(), 1);
}

#[test]
fn a_transfer_that_breaks_off_is_tried_again_and_leaves_no_receipt() {
    let bench = Bench::new(Launchpad::default());
    bench.desk.replace("dput.cf", "incoming = incoming", "incoming = absent/");
    bench.publish("core/ubuntu-noble").exits(1).says("3 uploads of kiln").says("Error while uploading");
    bench.desk.replace("dput.cf", "incoming = absent/", "incoming = incoming");
    bench.publish("core/ubuntu-noble").exits(0);
    assert_eq!(bench.uploads(), 1);
}

#[test]
fn a_pipeline_signs_with_the_key_in_its_secret() {
    let bench = Bench::new(Launchpad::default());
    bench.desk.write(".gpack/pipeline", std::fs::read(repository().join("profiles/pipelines/pipeline.sh")).unwrap());
    bench.desk.write(".gpack/settings", "packaging=core/ubuntu-noble archives=(ppa:potter/kiln) deadline=1m\n");
    let mut step = in_pipeline(&bench.desk, "", "bash");
    step.env("GPG_PRIVATE_KEY", bench.desk.sh("GNUPGHOME=$PWD/keys gpg --batch --armor --export-secret-keys"));
    step.args(".gpack/pipeline publish --poll=20ms --dput-config=dput.cf --dput-target=here".split(' '));
    step.arg(format!("--launchpad-api={}/devel", bench.launchpad.url)).env("GPACK_CACHE", bench.desk.path("cache"));
    run(&mut step).exits(0).says("| noble amd64 | Successfully built |");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn what_arrives_is_signed_and_passes_lintians_ubuntu_profile() {
    let bench = Bench::new(Launchpad::default());
    bench.launchpad.state().is_stalled = true;
    bench.publish("core --no-wait").exits(0);
    assert_eq!(bench.desk.sh("grep -l 'BEGIN PGP SIGNATURE' incoming/*.changes incoming/*.dsc | wc -l"), "4\n");

    bench.desk.write("incoming/data/vendors/ubuntu/main/data/changes-file/known-dists", "jammy\nnoble\n");
    let lintian = "lintian --include-dir data --no-cfg --allow-root --profile ubuntu --fail-on error *.changes";
    inside(&bench.desk.sandbox("incoming", &[&["lintian"]]), lintian);
    bench.launchpad.state().is_stalled = false;
    assert_eq!(column(&bench.publish("core --format json").exits(0).json()["packages"], "source"), ["kiln"; 2]);
}
