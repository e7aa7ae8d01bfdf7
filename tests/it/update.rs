use serde_json::json;

use crate::support::{Desk, column};

/// A later release of kiln in `next`.
fn release(desk: &Desk, version: &str) {
    desk.sh("rm -rf next; cp -r kiln next");
    desk.replace("next/CMakeLists.txt", "VERSION 1.2.0", &format!("VERSION {version}"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_new_soname_renames_packages_and_keeps_every_edit() {
    let desk = Desk::new();
    // A program in a package that is named after the soname has to change hands.
    desk.append("profiles/kiln.yaml", "features:\n  net: {files: [bin/kiln-run]}\n");
    desk.kiln("build", "--without zip -DKILN_MOTTO=chosen --no-lint --out out").exits(0);
    desk.sh("mkdir debs; mv out/*.deb debs; cp -r kiln work; cd work; patch -sp1 < ../profiles/no-cwd.patch; sed -i 's/\"net\");/\"NET\");/' backends/net/net.c");
    desk.gpack("patch new loud --from kiln --to work --patches out/debian/patches").exits(0);
    desk.replace("out/debian/control", "Package: libkiln1\n", "Package: libkiln1\nBuilt-Using: ${misc:Built-Using}\n");
    desk.replace("out/debian/rules", "hardening=+all", "hardening=+all qa=+bug");
    desk.write("out/debian/libkiln1.docs", "README.md\n");

    release(&desk, "2.0.0");
    desk.replace("next/src/kiln.c", "    NULL,\n", "    NULL, /* the end */\n");
    desk.replace("next/backends/net/net.c", "fflush(stdout)", "fflush(NULL)");
    desk.append(
        "next/CMakeLists.txt",
        "option(KILN_NEW \"New\" OFF)\ninstall(FILES include/kiln.h TYPE INCLUDE RENAME more.h)\n",
    );
    desk.write("next/src/extra.c", "// SPDX-License-Identifier: Zlib\n");
    desk.sh("cp -r out before");
    desk.gpack("update out --to next --check").exits(0).says("would be updated from 1.2.0 to 2.0.0");
    desk.gpack("update out --to next --diff").exits(0).says("\n+Package: libkiln2\n");
    desk.sh("diff -r before out");

    let report = desk.gpack("update out --to next --format json").exits(0).json();
    assert_eq!(column(&report["patches"], "status"), ["refreshed", "refreshed"]);
    assert_eq!(report["sonames"], json!([{"old": "libkiln.so.1", "new": "libkiln.so.2"}]));
    assert_eq!(
        (column(&report["options"]["added"], "name"), &report["licenses"]["added"]),
        (vec!["KILN_NEW".to_owned()], &json!(["Zlib"]))
    );
    assert!(report["files"]["added"].to_string().contains("/usr/include/more.h"));
    let control = desk.read("out/debian/control");
    assert!(
        control.contains("Package: libkiln2\nBuilt-Using")
            && control.contains("Breaks:\n libkiln1-backend-net (<< 2.0.0),\nReplaces:\n"),
        "{control}"
    );
    assert!(desk.read("out/debian/rules").contains("qa=+bug") && desk.path("out/debian/libkiln2.docs").exists());

    // The profile's own patch no longer applies, so this build has to take the refreshed one.
    desk.gpack("build profiles/kiln.yaml --source next --without zip -DKILN_MOTTO=chosen --no-lint --out out").exits(0);
    assert_eq!(desk.read("out/debian/control"), control);
    desk.sh("cp out/*.deb debs; rm debs/*dbgsym*");
    let (system, _work) = desk.fresh_system("debs");
    for (old_or_new, said) in [("_1.2.0", "chosen 1.2.0: cpu net\n"), ("_2.0.0", "chosen 2.0.0: cpu NET\n")] {
        let names = desk.named("debs", &["lib"], ".deb").into_iter().filter(|name| name.contains(old_or_new));
        system.install(&names.collect::<Vec<_>>()).unwrap();
        assert_eq!(system.run("kiln-run").unwrap().text, said);
    }
}

#[test]
fn a_conflict_holds_the_update_until_the_marked_files_are_settled() {
    let desk = Desk::new();
    desk.kiln("emit", "--distro fedora --without zip --out out").exits(0);
    let spec = desk.read("out/kiln.spec");
    release(&desk, "1.3.0");
    desk.replace("next/src/kiln.c", "\"./libkiln-*.so\"", "\"./libkiln-*.so*\"");
    desk.gpack("update out --to next").exits(1).says("stays at 1.2.0").says("out/no-cwd.patch.conflict");
    assert_eq!(desk.read("out/kiln.spec"), spec);

    desk.sh("sed -i '/^<<<<<<</,/^>>>>>>>/d' out/no-cwd.patch.conflict/src/kiln.c");
    desk.gpack("update out --to next").exits(0);
    desk.sh("test ! -e out/no-cwd.patch.conflict; patch -F0 -p1 --dry-run -d next < out/no-cwd.patch; grep -q 'Version: *1.3.0' out/kiln.spec");

    // The profile's condition says when its patch has done its duty.
    release(&desk, "1.4.0");
    desk.replace("next/src/kiln.c", "    \"./libkiln-*.so\",\n", "    /* not the current directory */\n");
    desk.gpack("update out --to next").exits(0).says("merged-upstream");
    assert!(!desk.read("out/kiln.spec").contains("Patch") && !desk.path("out/no-cwd.patch").exists());
    desk.gpack("update out --to kiln").exits(2).says("is older");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn hand_written_packaging_gets_only_the_mechanical_changes() {
    let desk = Desk::new();
    let changelog = "kiln (1:1.2.0-3) unstable; urgency=low\n\n  * By hand.\n\n -- Others <o@example.org>  Thu, 01 Jan 2026 00:00:00 +0000\n";
    desk.sh("mkdir -p hand/debian/patches; tar -czf hand/kiln_1.2.0.orig.tar.gz kiln; cp profiles/no-cwd.patch hand/debian/patches");
    for (name, content) in [
        ("changelog", changelog),
        ("patches/series", "no-cwd.patch\n"),
        ("control", "Package: libkiln1\n"),
        ("rules", "-DKILN_NET=ON\n"),
    ] {
        desk.write(&format!("hand/debian/{name}"), content);
    }
    release(&desk, "2.0.0");
    desk.sh("sed -i s/KILN_NET/KILN_REMOTE/ next/CMakeLists.txt; cp -r hand before");
    let ran = desk.gpack("update hand --to next").exits(0).says("the soname libkiln.so.1 is now libkiln.so.2");
    ran.says("change libkiln1 to libkiln2 in debian/control")
        .says("change the option KILN_NET to KILN_REMOTE in debian/rules");
    desk.sh("diff -r -x changelog before/debian hand/debian; test -s hand/kiln_2.0.0.orig.tar.gz");
    assert!(desk.read("hand/debian/changelog").ends_with(&format!("\n\n{changelog}")));
    assert_eq!(desk.sh("dpkg-parsechangelog -l hand/debian/changelog -S Version"), "1:2.0.0-1\n");

    // A conflict does not hold the mechanical changes back, and a second run takes up its resolution.
    release(&desk, "2.1.0");
    desk.replace("next/src/kiln.c", "\"./libkiln-*.so\"", "\"./libkiln-*.so*\"");
    desk.gpack("update hand --to next").exits(1).says("is updated from 2.0.0 to 2.1.0").says("conflict");
    desk.sh("sed -i '/^<<<<<<</,/^>>>>>>>/d' hand/debian/patches/no-cwd.patch.conflict/src/kiln.c");
    desk.gpack("update hand --to next").exits(0).says("refreshed");
    assert_eq!(desk.read("hand/debian/changelog").matches("New upstream release").count(), 2);

    release(&desk, "2.0.0");
    desk.write("rpm/kiln.spec", "Name: kiln\nVersion:  1.2.0\nRelease: 4%{?dist}\n# mine\n%changelog\n* old\n");
    desk.gpack("update rpm --from kiln --to next").exits(0);
    let spec = desk.read("rpm/kiln.spec");
    assert!(
        spec.starts_with("Name: kiln\nVersion:  2.0.0\nRelease: 1%{?dist}\n# mine\n%changelog\n* ")
            && spec.ends_with(" - 2.0.0-1\n- Update to 2.0.0\n\n* old\n"),
        "{spec}"
    );
}

#[test]
fn an_update_killed_while_it_writes_is_completed_by_the_next_run() {
    let desk = Desk::new();
    desk.kiln("emit", "--without zip --out out").exits(0);
    desk.sh("cp -r out before");
    release(&desk, "2.0.0");
    desk.gpack("update out --to next").exits(0);
    desk.sh("mv out after; cp -r before out");
    // Killed at the moment that debian/control is replaced, with other files still to come.
    assert!(desk.run_killed("update out --to next", "strstr(path, \"out/debian/control\") != 0"));
    desk.sh("! diff -rq before/debian out/debian && ! diff -rq after/debian out/debian");
    desk.gpack("update out --to next --check").exits(2).says("half changed");
    desk.gpack("update out --to next").exits(0);
    desk.sh("diff -r after out");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn symbols_may_not_vanish_under_one_soname() {
    let desk = Desk::new();
    let original = desk.read("kiln/src/kiln.c");
    desk.append("kiln/src/kiln.c", "int kiln_spare(void) { return 0; }\n");
    let build = || desk.kiln("build", "--without zip,net --no-lint --out out");
    build().exits(0);
    desk.write("kiln/src/kiln.c", original);
    build().exits(1).says("symbols-removed").says("libkiln.so.1: it no longer has kiln_spare");
    desk.replace("kiln/CMakeLists.txt", "VERSION 1.2.0", "VERSION 2.0.0");
    build().exits(0);
}
