use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use super::copr_server::{Copr, Submission, TOKEN, configuration};
use super::server::Server;
use super::{desk_with_packages, publish_command, stop_when, tool, without_proxy};
use crate::support::{Desk, Ran, column, repository, run};

const SOURCE_RPM: &str = "core/fedora-44/kiln-1.2.0-1.src.rpm";

struct Bench {
    desk: Desk,
    copr: Server<Copr>,
}

impl Bench {
    fn new(copr: Copr) -> Self {
        let bench = Self { desk: desk_with_packages(), copr: Server::start(copr) };
        bench.desk.write(".config/copr", configuration(&bench.copr));
        bench
    }

    fn command(&self, arguments: &str) -> Command {
        publish_command(&self.desk, &format!("--to copr:potter/kiln {arguments}"))
    }

    fn publish(&self, arguments: &str) -> Ran {
        let ran = run(&mut self.command(arguments));
        assert!(!ran.out.contains(TOKEN) && !ran.err.contains(TOKEN));
        ran
    }

    fn uploads(&self) -> usize {
        self.copr.state().submissions.len()
    }
}

#[test]
fn copr_gets_from_gpack_what_it_gets_from_copr_cli() {
    let bench = Bench::new(Copr::default());
    let report = bench.publish("core/fedora-44 --build-timeout 10h --format json").exits(0).json();
    assert_eq!(column(&report["packages"][0]["builds"], "name"), ["fedora-44-aarch64", "fedora-44-x86_64"]);
    assert_eq!(column(&report["packages"][0]["builds"], "state"), ["succeeded", "succeeded"]);
    assert_eq!(report["enable"], "sudo dnf copr enable potter/kiln");

    let mut client = Command::new(tool("copr-cli"));
    client.current_dir(bench.desk.path("")).env("HOME", bench.desk.path("")).args(["--config", ".config/copr"]);
    client.args("build --nowait --timeout 36000 -r fedora-44-aarch64 -r fedora-44-x86_64 potter/kiln".split(' '));
    run(without_proxy(&mut client).arg(SOURCE_RPM)).exits(0).says("Created builds: 2");
    let [ours, theirs] = &bench.copr.state().submissions.clone()[..] else { panic!("not two uploads") };
    assert!(ours.bytes == theirs.bytes && ours.bytes == std::fs::read(bench.desk.path(SOURCE_RPM)).unwrap());
    assert_eq!(ours.file_name, theirs.file_name);
    for option in ["ownername", "projectname", "chroots"] {
        assert_eq!(ours.options[option], theirs.options[option]);
    }
    assert_eq!(ours.options["timeout"], 36000);
    bench.desk.sh(&format!("! grep -r {TOKEN} cache core"));
}

#[test]
fn each_target_goes_to_its_chroots_and_a_backend_after_its_core() {
    let bench = Bench::new(Copr::default());
    bench.publish("zip core --dry-run").exits(0).says("kiln-zip 1.2.0-1 for fedora:44: would be uploaded");
    assert_eq!(bench.uploads(), 0);
    bench.publish("zip core core/epel-9").exits(0).says("left out ubuntu:jammy, ubuntu:noble");
    let sent = bench.copr.state().submissions.clone();
    let fedora = json!(["fedora-44-aarch64", "fedora-44-x86_64"]);
    assert_eq!(
        sent.iter().map(|one| (one.name.as_str(), &one.options["chroots"])).collect::<Vec<_>>(),
        [("kiln", &json!(["epel-9-x86_64"])), ("kiln", &fedora), ("kiln-zip", &fedora)]
    );
    assert!(sent[2].came_after_the_others);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_failed_build_shows_its_cause_holds_its_backend_and_goes_again_only_on_request() {
    let bench = Bench::new(Copr { endings: [("fedora-44-aarch64", "failed")].into(), ..Copr::default() });
    for _ in 0..2 {
        let ran = bench.publish("core/fedora-44 zip").exits(1);
        ran.says("fatal error: glaze.h").says("failed in fedora-44-aarch64.").says("fedora:44: held back");
        assert_eq!(bench.uploads(), 1);
    }
    bench.copr.state().endings.clear();
    bench.publish("core/fedora-44 zip --again").exits(0);
    assert_eq!(bench.copr.state().submissions[1].options["chroots"], json!(["fedora-44-aarch64"]));
    assert_eq!(bench.uploads(), 3);
}

#[test]
fn only_a_build_that_made_packages_counts_as_success() {
    let bench = Bench::new(Copr { sources_fail: true, ..Copr::default() });
    bench.publish("core/epel-9").exits(1).says("error: bad header");
    let endings = [("epel-9-x86_64", "skipped"), ("fedora-44-aarch64", "skipped"), ("fedora-43-x86_64", "canceled")];
    let bench = Bench::new(Copr { endings: endings.into(), ..Copr::default() });
    bench.publish("core/epel-9").exits(1).says("Every build was skipped");
    bench.publish("core/fedora-44").exits(0);
    bench.publish("core/fedora-44 --chroot fedora-43-x86_64").exits(1).says("canceled");
}

#[test]
fn what_copr_would_refuse_is_found_before_the_upload() {
    let bench = Bench::new(Copr::default());
    bench.publish("core --build-timeout 40h").exits(2).says("between 0 and 108000");
    bench.publish("core/fedora-44 --chroot fedora-9-x86_64").exits(2).says("has no chroot fedora-9-x86_64");
    bench.publish("core --chroot epel-9-x86_64").exits(2).says("each target's folder by itself");
    bench.publish("core/ubuntu-noble").exits(2).says("--distro fedora");
    bench.publish("kiln").exits(2).says("holds no packaging");
    run(&mut publish_command(&bench.desk, "core --to copr:potter/oven")).exits(2).says("does not exist");
    bench.desk.replace("core/epel-9/kiln.gpack.json", r#""version": "1.2.0""#, r#""version": "1.3.0""#);
    bench.publish("core").exits(2).says("core/epel-9 holds no source package of its packaging's version");
    assert_eq!(bench.uploads(), 0);
}

#[test]
fn a_bad_token_is_refused_and_never_shown() {
    let bench = Bench::new(Copr::default());
    let good = configuration(&bench.copr);
    let with = |content: String| {
        bench.desk.write(".config/copr", content);
        bench.publish("core --dry-run")
    };
    with(good.replace("login = abc", "login = old")).exits(2).says("Login invalid/expired. (Basic [token])");
    with(good.replace("token = ", "")).exits(2).says(".config/copr");
    with(good.replace("encrypted = False", "")).exits(2).says("would send the token unencrypted");
    let as_saved = good.replace("token = ", "\n# expires soon\nToken: ").replace("copr-cli", "COPR-CLI");
    with(format!("\u{feff}\n{as_saved}").replace('\n', " \r\n")).exits(0);
    bench.publish("core --copr-config absent").exits(2).says("cannot read absent");
}

#[test]
fn gateway_timeouts_are_outlasted_with_no_second_upload() {
    let bench = Bench::new(Copr { outages: 3, upload_timeouts: vec![true], ..Copr::default() });
    bench.publish("core/fedora-44").exits(0).says("504 Gateway Timeout; trying again").says("the upload broke off");
    assert_eq!(bench.uploads(), 1);
    bench.copr.state().upload_timeouts = vec![false];
    bench.publish("core/epel-9 --arrival 1ms").exits(0);
    assert_eq!(bench.uploads(), 2);
    bench.copr.state().outages = u32::MAX;
    bench.publish("core").exits(1).says("5 tries have failed");
}

#[test]
fn an_interrupted_run_is_taken_up_even_on_another_machine() {
    let bench = Bench::new(Copr { is_stalled: true, ..Copr::default() });
    assert_eq!(stop_when(bench.command("core/fedora-44"), Signal::INT, || bench.uploads() == 1), Some(130));
    bench.desk.sh("rm -r cache");
    bench.publish("core/fedora-44 --no-wait").exits(0).says("uploaded earlier");
    bench.publish("core/fedora-44 --deadline 100ms").exits(1).says("not been built after 100ms");
    bench.copr.state().is_stalled = false;
    bench.publish("core/fedora-44").exits(0);
    assert_eq!(bench.uploads(), 1);
}

#[test]
fn an_earlier_build_is_found_behind_pages_of_others() {
    let bench = Bench::new(Copr::default());
    bench.publish("core/epel-9").exits(0);
    let first = bench.copr.state().submissions[0].clone();
    let later = |number| Submission {
        version: format!("1.2.0-1.{number}"),
        chroots: [("epel-9-x86_64".to_owned(), "failed")].into(),
        ..first.clone()
    };
    bench.copr.state().submissions.extend((0..230).map(later));
    bench.publish("core/epel-9").exits(0).says("uploaded earlier").says("/coprs/build/1\n");
    assert_eq!(bench.uploads(), 231);
}

#[test]
fn receipts_tell_a_changed_package_and_keep_their_format() {
    let bench = Bench::new(Copr::default());
    bench.publish("core/epel-9").exits(0);
    let stored = repository().join("tests/it/publish/receipt-1.json");
    bench.desk.write("receipt.json", std::fs::read(stored).unwrap());
    bench.desk.sh("cp receipt.json cache/publish/*/");
    bench.publish("core/epel-9").exits(2).says("from an upload with other contents");
    bench.desk.sh(r#"sed -i 's/"format": 1/"format": 2/' cache/publish/*/receipt.json"#);
    bench.publish("core/epel-9").exits(2).says("upgrade gpack");
}
