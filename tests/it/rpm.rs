use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Desk, column, inside, repository, run};

const RPM_TOOLS: &[&str] = &["debugedit", "elfutils", "pkgconf", "rpm"];

/// Builds the source RPM in `directory` with rpmbuild alone, into `directory/top/RPMS`.
fn rebuild(desk: &Desk, directory: &str, options: &str) -> gpack::root::Sandbox {
    std::fs::copy(repository().join("profiles/rpm/fedora.macros"), desk.path(directory).join("macros")).unwrap();
    let sandbox = desk.sandbox(directory, &[RPM_TOOLS, &["zlib1g-dev"]]);
    let defines = "--load /build/macros --define '_topdir /build/top' --define '_build_name_fmt %%{NAME}.rpm'";
    inside(&sandbox, &format!("rm -rf top; rpmbuild --nodeps {defines} {options} --rebuild *.src.rpm"));
    sandbox
}

#[test]
fn the_source_rpm_builds_with_plain_rpmbuild_and_its_backends_load() {
    let desk = Desk::new();
    let built = desk.kiln("build", "--distro fedora --out out --format json").exits(0).json();
    assert_eq!(
        column(&built["packages"], "name"),
        ["kiln", "kiln-libs", "kiln-devel", "kiln-backend-net", "kiln-backend-zip"]
    );
    assert_eq!((&built["findings"], &built["lint"]["errors"]), (&json!([]), &json!([])));
    assert!(built["rehearsal"].as_str().unwrap().starts_with("NOT built on fedora"));
    assert_eq!(desk.named("out", &[""], ".rpm"), ["kiln-1.2.0-1.src.rpm"]);
    assert!(desk.read("out/kiln.spec").contains("License:        Apache-2.0 AND MIT\n"));

    let sandbox = rebuild(&desk, "out", "");
    let requires = inside(&sandbox, "rpm -qp --requires top/RPMS/kiln-backend-zip.rpm");
    assert!(
        requires.contains("libz.so.1")
            && requires.lines().any(|line| line.starts_with("kiln-libs(") && line.ends_with(") = 1.2.0-1")),
        "{requires}"
    );
    let provides = inside(&sandbox, "rpm -qp --provides top/RPMS/kiln-libs.rpm top/RPMS/kiln-backend-zip.rpm");
    assert!(provides.contains("libkiln.so.1()") && !provides.contains("libkiln-"), "{provides}");
    let inspected =
        desk.gpack("inspect out/top/RPMS/kiln-libs.rpm out/top/RPMS/kiln-devel.rpm --format json").exits(0).json();
    assert_eq!(column(&inspected["objects"], "kind"), ["plugin", "library"]);

    // Installed into a throwaway root, so that the compiled-in plugin directory is the one used.
    let (system, _work) = desk.fresh_system("out");
    system.satisfy(&["rpm".to_owned()]).unwrap();
    let install =
        |names: &str| system.administer(&format!("cd top/RPMS; rpm --nodeps -i {names}"), &[], "installing").unwrap();
    install("kiln.rpm kiln-libs.rpm");
    assert_eq!(system.run("LD_LIBRARY_PATH=/usr/lib64 kiln-run").unwrap().text, "fired 1.2.0: cpu\n");
    install("kiln-backend-zip.rpm");
    assert_eq!(system.run("LD_LIBRARY_PATH=/usr/lib64 kiln-run").unwrap().text, "fired 1.2.0: cpu zip\n");

    rebuild(&desk, "out", "--without zip");
    assert_eq!(
        desk.named("out/top/RPMS", &["kiln-backend-zip.", "kiln-backend-net."], ".rpm"),
        ["kiln-backend-net.rpm"]
    );
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn private_libraries_are_filtered_and_text_stays_text() {
    let desk = Desk::new();
    let built =
        desk.gpack("build profiles/forge.yaml --source forge --distro epel:9 --out out --format json").exits(0).json();
    assert_eq!(built["lint"]["errors"], json!([]));

    let sandbox = rebuild(&desk, "out", "");
    assert!(!desk.path("out/escaped").exists());
    let query = |what: &str| inside(&sandbox, &format!("cd top/RPMS; rpm -qp {what}"));
    assert_eq!(
        query("--qf '%{SUMMARY} %{URL}' forge.rpm"),
        "100% metalwork, for ${cash} or $(credit) https://forge.example/a%20b"
    );
    assert!(
        query("--qf '%{DESCRIPTION}' forge-libs.rpm").contains("/build/escaped) #1 ${misc:Depends} Package: injected")
    );
    assert!(query("-l forge-common.rpm").contains("/usr/share/forge/100% sure.txt"));
    let relations = query("--provides --requires forge.rpm forge-libs.rpm forge-backend-net.rpm");
    assert!(
        relations.contains("bundled(kiln) = 1.2.0")
            && !relations.contains("libkiln")
            && !relations.contains("libforge"),
        "{relations}"
    );
    inside(&sandbox, "rpm2cpio top/RPMS/forge-libs.rpm | grep -acF 'it'\\''s 5% #1 $HOME `id` %{name}'");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn opensuse_names_libraries_after_their_sonames() {
    let desk = Desk::new();
    let built = desk.kiln("build", "--distro opensuse --out out --format json").exits(0).json();
    assert_eq!(
        column(&built["packages"], "name"),
        ["kiln", "libkiln1", "kiln-devel", "kiln-backend-net", "kiln-backend-zip"]
    );
    assert_eq!(built["lint"]["errors"], json!([]));
    let alone = desk.kiln("build", "--distro opensuse --only zip --out zip --no-lint --format json").exits(0).json();
    assert_eq!(column(&alone["packages"], "name"), ["kiln-backend-zip"]);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn mock_builds_the_binary_packages_where_it_is_installed() {
    let desk = Desk::new();
    desk.kiln("build", "--distro fedora:44 --source-only --no-lint --out made").exits(0);
    rebuild(&desk, "made", "");
    // Stands in for mock: takes the arguments that its manual gives, and leaves real RPMs where it would.
    desk.write(
        "bin/mock",
        "#!/bin/sh\necho \"$@\" > \"$HOME/called\"\ncp \"$HOME\"/made/top/RPMS/*.rpm \"$4\" \"${2#--resultdir=}\"\n",
    );
    std::fs::set_permissions(desk.path("bin/mock"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = desk
        .gpack_command("build profiles/kiln.yaml --source kiln --distro fedora:44 --no-lint --out out --format json");
    let path = format!("{}:{}", desk.path("bin").display(), std::env::var("PATH").unwrap());
    let built = run(command.env("PATH", path)).exits(0).json();

    let called = desk.read("called");
    assert!(called.starts_with(&format!("--root=fedora-44-{} --resultdir=", std::env::consts::ARCH)), "{called}");
    assert!(called.contains(" --rebuild ") && called.ends_with("/kiln-1.2.0-1.src.rpm\n"), "{called}");
    assert_eq!((&built["rehearsal"], &built["findings"]), (&json!(null), &json!([])));
    assert!(built["install"].as_str().unwrap().starts_with("sudo dnf install ./out/kiln.rpm ./out/kiln-libs.rpm"));
    assert!(desk.path("out/kiln-backend-zip.rpm").exists());
}
