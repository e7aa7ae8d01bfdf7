//! Licences that SPDX does not list.

use crate::mending::{INSTALL, tongs};

fn terms(holder: &str, use_: &str) -> String {
    format!(
        "\u{feff}Copyright (c) 2026 {holder}\r\n\r\nYou may hold this software for {use_} alone, and only while it is hot. \
         Whoever lets it cool has to heat it\r\nagain before handing it on, together with these terms.\r\n\r\n\
         It comes with no warranty against burns, whether to the holder or to any bystander.\r\n"
    )
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_project_under_its_own_terms_is_quoted_and_stays_out_of_main_until_somebody_has_read_them() {
    let desk = tongs(INSTALL);
    desk.write("tongs-1.0/LICENSE", terms("The Tongs authors", "study"));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("give `license: LicenseRef-tongs`");
    let copyright = desk.read("out/debian/copyright");
    assert!(
        copyright.contains("Files: *\nCopyright: 2026 The Tongs authors\nLicense: LicenseRef-tongs\n"),
        "{copyright}"
    );
    assert!(copyright.contains("License: LicenseRef-tongs\n You may hold this software for study"), "{copyright}");
    assert!(desk.read("out/debian/control").contains("Section: non-free/libs\n"));

    desk.write("read.yaml", "format: 1\nlicense: LicenseRef-Hot\n");
    desk.gpack("build read.yaml --source tongs-1.0 --out out --source-only").exits(0).says("0 errors, 0 warnings");
    assert!(desk.read("out/debian/copyright").contains("License: LicenseRef-Hot\n You may hold"));
    assert!(desk.read("out/debian/control").contains("Section: libs\n"));

    desk.write("tongs-1.0/LICENSE", "See the manual.\n");
    desk.gpack("emit tongs-1.0 --out none").exits(2).says("upstream's licence is unknown");
    desk.gpack("emit read.yaml --source tongs-1.0 --out none").exits(2).says("no licence file for it");
}

#[test]
fn a_vendors_files_do_not_pass_as_the_projects() {
    let desk = tongs(INSTALL);
    desk.write("tongs-1.0/third_party/hot sdk/License.txt", terms("The SDK authors", "profit"));
    desk.write("tongs-1.0/third_party/hot sdk/sdk.h", "int sdk;\n");
    desk.write("tongs-1.0/include/secret.h", "// SPDX-License-Identifier: LicenseRef-Secret\n");
    desk.write("tongs-1.0/include/warm.h", "// SPDX-License-Identifier: LicenseRef-Warm OR MIT\n");
    desk.write("tongs-1.0/LICENSES/LicenseRef-Warm.txt", terms("The Tongs authors", "warmth"));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("read them before an upload: LicenseRef-Secret, ");
    let copyright = desk.read("out/debian/copyright");
    for stanza in [
        "Files: third_party/hot?sdk/*\nCopyright: 2026 The SDK authors\nLicense: LicenseRef-third-party-hot-sdk\n",
        "License: LicenseRef-third-party-hot-sdk\n You may hold this software for profit",
        "License: LicenseRef-Warm\n You may hold this software for warmth",
        "License: LicenseRef-Secret\n The source names this license, and does not have its text.",
    ] {
        assert!(copyright.contains(stanza), "{copyright}");
    }
    assert!(desk.read("out/debian/control").contains("Section: libs\n"));
}
