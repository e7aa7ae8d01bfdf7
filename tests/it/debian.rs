use serde_json::json;

use crate::support::{Desk, column, inside, libdir};

#[test]
fn builds_packages_that_lintian_apt_and_dpkg_buildpackage_accept() {
    let desk = Desk::new();
    let built = desk.kiln("build", "--distro debian --out out --format json").exits(0).says("exotic is off").json();
    assert_eq!(
        column(&built["packages"], "name"),
        ["kiln-tools", "libkiln1", "libkiln-dev", "libkiln1-backend-net", "libkiln1-backend-zip"]
    );
    assert_eq!(built["findings"], json!([]));
    assert_eq!(built["lint"]["errors"], json!([]));
    assert_eq!(built["lint"]["warnings"], json!(["kiln-tools: no-manual-page [usr/bin/kiln-run]"]));
    let depends = desk.sh("dpkg-deb -f out/libkiln1-backend-zip_*.deb Depends");
    assert!(depends.contains("libkiln1 (= 1.2.0-1~debian13)") && depends.contains("zlib1g"), "{depends}");

    let (system, _work) = desk.fresh_system("out");
    system.install(&desk.named("out", &["kiln-tools_", "libkiln1_"], ".deb")).unwrap();
    assert_eq!(system.run("kiln-run").unwrap().text, "fired 1.2.0: cpu\n");
    let planted = "dpkg-deb -x libkiln1-backend-net_*.deb /tmp/net; cd /tmp/net/usr/lib/*/kiln/backends1; kiln-run";
    assert_eq!(system.run(planted).unwrap().text, "fired 1.2.0: cpu\n");
    system.install(&desk.named("out", &["libkiln1-backend-net_"], ".deb")).unwrap();
    assert_eq!(system.run("kiln-run").unwrap().text, "fired 1.2.0: cpu net\n");

    // The source package needs neither gpack nor a network, and gives the same bytes at another path.
    desk.sh("mkdir again && cp out/*.dsc out/*.tar.* again/");
    let with_zlib = desk.sandbox("again", &[&["zlib1g-dev"]]);
    inside(&with_zlib, "dpkg-source -x *.dsc elsewhere && cd elsewhere && dpkg-buildpackage -b --no-sign");
    desk.sh("cd again && for deb in *.deb; do [[ $deb == *dbgsym* ]] || cmp $deb ../out/$deb; done && rm *.deb");

    // A build profile takes a backend's package and its build dependency away.
    inside(&desk.sandbox("again", &[]), "cd elsewhere && dpkg-buildpackage -b --no-sign -Ppkg.kiln.nozip");
    assert_eq!(desk.named("again", &["libkiln1-backend-zip_", "libkiln1-backend-net_"], ".deb").len(), 1);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn verify_tells_what_ran_from_what_found_no_device_and_catches_a_broken_package() {
    let desk = Desk::new();
    desk.append("kiln/backends/net/net.c", "void missing(void);\nvoid never_called(void) { missing(); }\n");
    desk.kiln("build", "--out out --no-lint").exits(0);
    let report = desk.gpack("verify out --no-lint --format json").exits(1).json();
    let checks = &report["checks"];
    let rows = column(checks, "package").into_iter().zip(column(checks, "name")).zip(column(checks, "verdict"));
    let rows: Vec<String> = rows.map(|((package, name), verdict)| format!("{package} {name} {verdict}")).collect();
    for expected in [
        "kiln-tools command-1 ran",
        "libkiln1 remove passed",
        "libkiln1 compute-core ran",
        "libkiln-dev consumer ran",
        "libkiln1-backend-zip symbols loaded",
        "libkiln1-backend-zip compute-zip ran",
        "libkiln1-backend-net compute-net not-tried",
    ] {
        assert!(rows.iter().any(|row| row == expected), "no `{expected}` in {rows:#?}");
    }
    let failed: Vec<&String> = rows.iter().filter(|row| row.ends_with("failed")).collect();
    assert_eq!(failed, ["libkiln1-backend-net symbols failed"]);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_bundled_library_stays_private_and_text_stays_text() {
    let desk = Desk::new();
    let ran = desk.gpack("build profiles/forge.yaml --source forge --without zip --out forge-out --format json");
    let built = ran.exits(0).says("the packaging is written again").json();
    assert_eq!(
        column(&built["packages"], "name"),
        ["forge-tools", "libforge", "libforge-dev", "libforge-backend-net", "forge-common"]
    );
    assert_eq!(built["lint"]["errors"], json!([]));
    assert!(desk.read("forge-out/debian/patches/no-cwd.patch").contains("+++ b/third_party/kiln/src/kiln.c"));
    let description = desk.sh("dpkg-deb -f forge-out/libforge_*.deb Description");
    assert!(description.starts_with("100% metalwork, for ${cash} or $(credit)"), "{description}");
    assert!(description.contains("#1 ${misc:Depends} Package: injected"), "{description}");

    desk.kiln("build", "--without zip,net --out kiln-out --no-lint").exits(0);
    desk.sh("mkdir both && cp -r forge-out/* kiln-out/*.deb both/ && rm both/*dbgsym*");
    let (system, _work) = desk.fresh_system_with(&["cmake", "g++", "make", "pkgconf"].map(String::from), "both");
    system.install(&desk.named("both", &[""], ".deb")).unwrap();
    let said = system
        .run("kiln-run; forge-run; cat '/usr/share/forge/100% sure.txt'; ! ls /usr/bin/*.py 2>/dev/null")
        .unwrap();
    assert_eq!(said.text, "fired 1.2.0: cpu\nit's 5% #1 $HOME `id` %{name} 1.2.0: cpu net\nmade late\n");
    let consumer = system.run("debian/tests/consumer").unwrap();
    assert!(consumer.succeeded() && consumer.text.matches("cpu net").count() == 2, "{}", consumer.text);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_backend_only_package_installs_against_the_separately_built_core() {
    let desk = Desk::new();
    desk.kiln("build", "--without zip,net --out core --no-lint").exits(0);
    let built = desk.kiln("build", "--only zip --out zip --format json").exits(0).json();
    assert_eq!((&built["source"], &built["lint"]["errors"]), (&json!("kiln-zip"), &json!([])));
    assert_eq!(column(&built["packages"], "name"), ["libkiln1-backend-zip"]);

    desk.sh("cp zip/*.deb core/");
    let (system, _work) = desk.fresh_system("core");
    system.install(&desk.named("core", &["kiln-tools_", "libkiln1_", "libkiln1-backend-zip_"], ".deb")).unwrap();
    assert_eq!(system.run("kiln-run").unwrap().text, "fired 1.2.0: cpu zip\n");
}

#[test]
fn plan_gives_each_file_a_package_without_compiling() {
    let desk = Desk::new();
    desk.append("kiln/src/kiln.c", "this is not C\n");
    let plan = desk.kiln("plan", "--without zip --format json").exits(0).json();
    assert_eq!(column(&plan["packages"], "role"), ["tools", "library", "development", "backend"]);
    let library = ["kiln/backends1/libkiln-cpu.so", "libkiln.so.1", "libkiln.so.1.2.0"]
        .map(|name| format!("{}/{name}", libdir()));
    assert_eq!(plan["packages"][1]["files"], json!(library));
    assert_eq!(plan["build_depends"], json!(["cmake", "debhelper-compat (= 13)", "ninja-build"]));

    desk.kiln("build", "--without zip --out out").exits(1).says("src/kiln.c:34:").says("The full log is");
    assert!(desk.named("out", &[""], ".deb").is_empty());
}

#[test]
fn the_soname_names_packages_and_the_plugin_directory() {
    let desk = Desk::new();
    desk.replace("kiln/CMakeLists.txt", "SOVERSION ${PROJECT_VERSION_MAJOR}", "SOVERSION 7");
    desk.kiln("emit", "--without zip --out out").exits(0);
    assert_eq!(
        desk.read("out/debian/libkiln7-backend-net.install"),
        "usr/lib/${DEB_HOST_MULTIARCH}/kiln/backends7/libkiln-net.so\n"
    );
}

#[test]
fn the_copyright_file_comes_from_the_sources() {
    let desk = Desk::new();
    desk.kiln("emit", "--without zip --out out").exits(0);
    let copyright = desk.read("out/debian/copyright");
    assert!(copyright.contains("Files: *\nCopyright: 2025 The kiln authors\nLicense: Expat\n"), "{copyright}");
    assert!(
        copyright.contains("Files: backends/zip/zip.c\nCopyright: 2024 The kiln zip authors\nLicense: Apache-2.0\n")
    );

    desk.sh("rm kiln/LICENSE");
    desk.kiln("emit", "--without zip --out unknown").exits(2).says("licence is unknown").says("`license`");
}

#[test]
fn a_short_notice_names_its_licence() {
    let desk = Desk::new();
    desk.write("kiln/chat.tmpl", "{# Copyright 2025 The template authors. Apache 2.0 License. #}\n");
    desk.write(
        "kiln/FindClay.cmake",
        "# Copyright (c) 2011 The module authors\n# Under the terms of the BSD license; see COPYING-CMAKE-SCRIPTS.\n",
    );
    desk.kiln("emit", "--without zip --out out").exits(0);
    let copyright = desk.read("out/debian/copyright");
    for stanza in [
        "Files: chat.tmpl\nCopyright: 2025 The template authors\nLicense: Apache-2.0\n",
        "Files: FindClay.cmake\nCopyright: 2011 The module authors\nLicense: BSD-3-",
    ] {
        assert!(copyright.contains(stanza), "{copyright}");
    }
}

#[test]
fn the_text_of_each_common_licence_is_recognised() {
    let desk = Desk::new();
    let names = ["Apache-2.0", "CC0-1.0", "GPL-2", "GPL-3", "LGPL-2", "LGPL-2.1", "LGPL-3", "MPL-2.0"];
    for name in names {
        desk.sh(&format!("mkdir kiln/{name}; cd kiln/{name}; cp /usr/share/common-licenses/{name} COPYING; touch a.c"));
    }
    desk.kiln("emit", "--without zip --out out").exits(0);
    let copyright = desk.read("out/debian/copyright");
    for name in names {
        let stanza = format!("Files: {name}/*\nCopyright: The source names no copyright holder.\nLicense: {name}\n");
        assert!(copyright.contains(&stanza), "{name}: {copyright}");
    }
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_request_is_met_or_refused() {
    let desk = Desk::new();
    desk.kiln("plan", "--without zip -DKILN_MOTO=x").exits(2).says("does not use KILN_MOTO").says("`KILN_MOTTO`");
    desk.kiln("plan", "--with exotic").exits(2).says("has no package for unobtainium");
    desk.kiln("plan", "-DKILN_NET=OFF").exits(2).says("--without net");
    desk.kiln("plan", "--gpu-arch sm_86").exits(2).says("--with cuda");
    desk.kiln("emit", "--without zip -DKILN_NATIVE=ON --out out")
        .exits(1)
        .says("cpu-above-baseline")
        .says("-march=native");

    desk.write("kiln/backends/net/CMakeLists.txt", "");
    desk.kiln("plan", "--without zip").exits(1).says("the net backend is on, but upstream installs no libkiln-net.so");
}

#[test]
fn a_core_that_looks_elsewhere_for_its_plugins_gets_no_packages() {
    let desk = Desk::new();
    desk.replace(
        "kiln/CMakeLists.txt",
        "KILN_BACKEND_DIR=\"${KILN_BACKEND_DIR}\"",
        "KILN_BACKEND_DIR=\"/usr/lib/kiln\"",
    );
    desk.kiln("build", "--without zip --out out")
        .exits(1)
        .says("plugin-directory-mismatch")
        .says("No packages were made");
    assert!(desk.named("out", &[""], ".deb").is_empty());
}

#[test]
fn an_edited_source_is_never_served_from_the_cache() {
    let desk = Desk::new();
    let build = |out: &str| {
        let mut command = desk
            .gpack_command(&format!("build profiles/kiln.yaml --source kiln --without zip,net --no-lint --out {out}"));
        crate::support::run(command.env("SOURCE_DATE_EPOCH", "1790000000")).exits(0);
        desk.sh(&format!("dpkg-deb --fsys-tarfile {out}/libkiln1_*.deb | tar -xO --wildcards '*/libkiln-cpu.so' | grep -ac cpX || true"))
    };
    assert_eq!(build("first"), "0\n");
    desk.replace("kiln/backends/cpu/cpu.c", "\"cpu\"", "\"cpX\"");
    assert_eq!(build("second"), "1\n");
    assert_eq!(build("third"), "1\n");
    desk.sh("for file in $(cd second; echo *.deb *.dsc *.tar.*); do cmp second/$file third/$file; done");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn builds_on_the_host_when_asked() {
    let desk = Desk::new();
    // Debian's build tools cannot work under a path with spaces, as the checkout's may be.
    let cache = tempfile::tempdir().unwrap();
    let mut command =
        desk.gpack_command("build profiles/kiln.yaml --source kiln --without zip --root host --no-lint --out out");
    crate::support::run(command.env("GPACK_CACHE", cache.path())).exits(0).says("libkiln1-backend-net");
    assert!(!cache.path().join("roots").exists());

    desk.replace("profiles/kiln-backends.yaml", "zlib1g-dev", "libnot-in-debian-dev");
    desk.kiln("plan", "--root host").exits(2).says("this host lacks libnot-in-debian-dev");
}
