//! The files of `gpack init --pipelines`, run for real where that needs no service; and the manual pages.

use serde_json::{Value, json};

use crate::publish::copr_server::{Copr, configuration};
use crate::publish::server::Server;
use crate::publish::{in_pipeline, tool};
use crate::support::{Desk, Ran, run};

/// Text that make, the shell, YAML and a workflow would each take for syntax.
const AWKWARD: &str = "a b'c\"$(touch run)`touch run`${{ x }}#:%";

/// A packaging repository in `repository/`, with kiln's profile, and kiln 1.2.0 tagged in `kiln/`.
fn desk_with_repository() -> Desk {
    let desk = Desk::new();
    desk.sh("git init -q kiln; git -C kiln add .; git -C kiln commit -qm kiln; git -C kiln tag v1.2.0
        git init -q --bare -b main origin.git; git init -q -b main repository; cp -r profiles repository/
        git -C repository remote add origin ../origin.git");
    desk
}

fn init(desk: &Desk, options: &str, more: &[&str]) -> Ran {
    let mut command = desk.gpack_command(&format!("init profiles/kiln.yaml {options}"));
    let source = format!("--source=file://{}", desk.path("kiln").display());
    run(command.current_dir(desk.path("repository")).arg(source).args(more))
}

fn push_and_clone(desk: &Desk) {
    desk.sh(
        "cd repository; git add .; git commit -qm Start; git push -q origin main; git clone -q ../origin.git ../clone",
    );
}

fn yaml(desk: &Desk, name: &str) -> Value {
    serde_yaml::from_str(&desk.read(name)).unwrap()
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn copr_and_packit_get_the_packaged_release_whatever_the_names() {
    let desk = desk_with_repository();
    let options = "--pipelines copr,packit --distro fedora:44,epel:9 --to copr:@potters/kiln --without net";
    init(&desk, options, &["--out", AWKWARD, "-D", "KILN_NATIVE=OFF"]).exits(0).says("GPACK_FROM");
    push_and_clone(&desk);
    desk.sh("cd kiln; git commit -q --allow-empty -m Later; git tag v1.3.0");

    let mut make = in_pipeline(&desk, "clone", "make");
    make.arg("-f").arg(desk.path("clone/.copr/Makefile")).args(["srpm", "spec="]);
    run(make.arg(format!("outdir=../results {AWKWARD}"))).exits(0);
    assert_eq!(desk.named(&format!("results {AWKWARD}"), &[""], ""), ["kiln-1.2.0-1.src.rpm"]);
    // Nothing was run, the committed spec was built as it is, and git ignores the products.
    assert_eq!(desk.sh("git -C clone status --short"), "");

    let packit = yaml(&desk, "clone/.packit.yaml");
    assert_eq!(packit["specfile_path"], format!("{AWKWARD}/fedora-44/kiln.spec"));
    assert_eq!(packit["jobs"][1]["owner"], "@potters");
    assert_eq!(packit["jobs"][1]["targets"], json!(["fedora-44", "epel-9"]));
    assert!(packit["srpm_build_deps"].as_array().unwrap().contains(&"zlib-devel".into()));
    let act =
        |name: &str| run(in_pipeline(&desk, "clone", "sh").arg("-c").arg(packit["actions"][name][0].as_str().unwrap()));
    assert_eq!(act("get-current-version").exits(0).out, "1.2.0\n");
    assert_eq!(act("create-archive").exits(0).out, format!("{AWKWARD}/fedora-44/kiln_1.2.0.orig.tar.gz\n"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_workflows_steps_publish_a_new_release_once() {
    let (desk, copr) = (desk_with_repository(), Server::start(Copr::default()));
    init(&desk, "--pipelines github,gitlab --distro fedora:44 --to copr:potter/kiln", &[]).exits(0);
    push_and_clone(&desk);
    run(in_pipeline(&desk, "clone", tool("actionlint")).arg(".github/workflows/gpack.yml")).exits(0);
    run(in_pipeline(&desk, "clone", "shellcheck").args([".gpack/pipeline", ".gpack/settings"])).exits(0);
    let (github, gitlab) = (yaml(&desk, "clone/.github/workflows/gpack.yml"), yaml(&desk, "clone/.gitlab-ci.yml"));
    // The steps before these set up the container.
    let run_steps = |steps: Vec<&Value>| {
        let own = steps.into_iter().filter_map(Value::as_str).filter(|step| step.starts_with("bash .gpack/pipeline"));
        let script = own.collect::<Vec<_>>().join("\n").replace("pipeline publish", "pipeline publish --poll=20ms");
        let mut command = in_pipeline(&desk, "clone", "bash");
        command.env("GITHUB_STEP_SUMMARY", "summary.md").env("COPR_CONFIG", configuration(&copr));
        run(command.args(["-eo", "pipefail", "-c", &script])).exits(0);
        desk.read("clone/summary.md")
    };

    desk.sh("cd kiln; sed -i 's/1[.]2[.]0/1.3.0/' CMakeLists.txt; git commit -qam Next; git tag v1.3.0");
    let summary =
        run_steps(github["jobs"]["publish"]["steps"].as_array().unwrap().iter().map(|step| &step["run"]).collect());
    assert!(summary.contains("1.2.0 to 1.3.0") && summary.contains("| fedora-44-x86\\_64 | succeeded |"), "{summary}");

    desk.sh("rm -rf clone; git clone -q origin.git clone");
    let summary = run_steps(gitlab["gpack"]["script"].as_array().unwrap().iter().collect());
    assert!(summary.contains("1.3.0-1 for fedora:44: uploaded earlier"), "{summary}");
    assert_eq!(desk.sh("git -C origin.git log --format=%s"), "Package 1.3.0\nStart\n");
    assert_eq!(copr.state().submissions.len(), 1);
}

#[test]
fn init_keeps_a_users_file_and_refuses_what_no_pipeline_could_run() {
    let desk = desk_with_repository();
    init(&desk, "--pipelines copr", &[]).exits(2).says("--distro fedora");
    init(&desk, "--pipelines github", &[]).exits(2).says("with --to");
    init(&desk, "--pipelines github --to ppa:potter/kiln", &[]).exits(2).says("--distro ubuntu");
    init(&desk, "--pipelines copr --distro fedora --out ../out", &[]).exits(2).says("only its own repository");
    desk.kiln("init", "--pipelines gitlab --distro ubuntu --to ppa:potter/kiln").exits(2).says("a git URL");
    assert_eq!(desk.named("repository", &[""], ""), [".git", "profiles"]);

    desk.write("repository/.gitlab-ci.yml", "mine");
    init(&desk, "--pipelines GitLab --distro ubuntu --to ppa:potter/kiln", &[]).exits(1).says("yours is kept");
    assert_eq!(desk.read("repository/.gitlab-ci.yml"), "mine");
    assert!(yaml(&desk, "repository/.gitlab-ci.yml.gpack-new")["gpack"].is_object());
}

#[test]
fn each_command_has_a_manual_page() {
    let desk = Desk::new();
    desk.gpack("manual man/man1").exits(0);
    assert_eq!(
        desk.named("man/man1", &["gpack.", "gpack-patch-n", "gpack-help"], ""),
        ["gpack-patch-new.1", "gpack.1"]
    );
    let page = desk.read("man/man1/gpack-publish.1");
    assert!(page.contains("\\-\\-dry\\-run") && page.contains("\\-\\-format"), "{page}");
}
