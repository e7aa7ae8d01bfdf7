//! Ubuntu's series, and several targets in one command.

use serde_json::json;

use crate::support::{Desk, column};

#[test]
fn each_series_gets_a_folder_and_a_version_of_its_own_from_one_tarball() {
    let desk = Desk::new();
    desk.append("profiles/kiln.yaml", "revision: 2\ncloses: 123\n");
    let targets = "--distro ubuntu:22.04 --distro Ubuntu:noble,fedora:44";
    let builds = &desk
        .kiln("build", &format!("{targets} --source-only --no-lint --out all --format json"))
        .exits(0)
        .json()["builds"];
    assert_eq!(column(builds, "version"), ["1.2.0-2~ubuntu22.04.1", "1.2.0-2~ubuntu24.04.1", "1.2.0-2"]);
    assert_eq!(column(builds, "out"), ["all/ubuntu-jammy", "all/ubuntu-noble", "all/fedora-44"]);
    assert_eq!(desk.sh("sha256sum all/*/*.orig.tar.gz | cut -c1-64 | uniq -c | awk '{print $1}'"), "3\n");
    assert_eq!(
        desk.sh("grep -h -e ^Distribution -e ^Closes all/*/*.changes"),
        "Distribution: jammy\nDistribution: noble\n"
    );
    desk.kiln("plan", targets).exits(2).says("give --distro once");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_packaging_is_rehearsed_with_lto_and_no_binary_is_handed_over() {
    let desk = Desk::new();
    let built = desk.kiln("build", "--distro ubuntu --out out --format json").exits(0).json();
    assert!(built["rehearsal"].as_str().unwrap().starts_with("NOT built on ubuntu:resolute"));
    assert_eq!(built["lint"]["errors"], json!([]));
    assert!(desk.named("out", &[""], "deb").is_empty());
    let log = std::fs::read_to_string(desk.cache.path().join("work/kiln-ubuntu-resolute/logs/compile.log")).unwrap();
    assert!(log.contains("-flto=auto"));
}

#[test]
fn a_backend_that_a_series_cannot_build_is_dropped_as_a_default_and_refused_as_a_request() {
    let desk = Desk::new();
    desk.write("shaded.yaml", "extends: profiles/kiln.yaml\nfeatures:\n  zip: {dependencies: [glslc]}\n");
    let plan =
        |arguments: &str| desk.gpack(&format!("plan shaded.yaml --source kiln --distro ubuntu:jammy {arguments}"));
    assert!(!plan("").exits(0).says("zip is off: ubuntu:jammy has no package for glslc").out.contains("backend-zip"));
    plan("--with zip").exits(2).says("cannot build zip");
}
