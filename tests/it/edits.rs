use crate::support::Desk;

#[test]
fn edits_survive_a_new_release_and_reach_the_build() {
    let desk = Desk::new();
    desk.kiln("emit", "--without zip --out out").exits(0);
    desk.replace("out/debian/rules", "-DKILN_NATIVE=OFF", "-DKILN_NATIVE=OFF -DKILN_MOTTO=edited");
    desk.replace(
        "out/debian/control",
        "Priority: optional\n",
        "Priority: optional\nVcs-Git: https://git.example/kiln.git\n",
    );
    desk.write("out/debian/README.source", "Mine.\n");
    desk.sh("sed -i 's/$/\\r/' out/debian/rules && rm out/debian/kiln-tools.docs");

    desk.replace("kiln/CMakeLists.txt", "VERSION 1.2.0", "VERSION 2.0.0");
    desk.kiln("build", "--without zip --out out --no-lint").exits(0).says("kept your changes to");
    let control = desk.read("out/debian/control");
    assert!(control.contains("Vcs-Git") && control.contains("Package: libkiln2\n") && !control.contains("libkiln1"));
    assert!(!desk.path("out/debian/libkiln1.install").exists() && !desk.path("out/debian/kiln-tools.docs").exists());
    assert_eq!(desk.read("out/debian/README.source"), "Mine.\n");
    assert_eq!(
        desk.sh("dpkg-parsechangelog -l out/debian/changelog --all -S Changes | grep -o '^kiln (.*)'"),
        "kiln (2.0.0-1~debian13)\nkiln (1.2.0-1~debian13)\n"
    );
    desk.sh("dpkg-deb --fsys-tarfile out/libkiln2_*.deb | grep -ac edited");
}

#[test]
fn a_conflict_leaves_the_edited_file_alone_until_it_is_settled() {
    let desk = Desk::new();
    desk.kiln("emit", "--without zip -DKILN_MOTTO=one --out out").exits(0);
    desk.replace("out/debian/rules", "KILN_MOTTO=one", "KILN_MOTTO=mine");
    let mine = desk.read("out/debian/rules");
    for _ in 0..2 {
        desk.kiln("emit", "--without zip -DKILN_MOTTO=two --out out").exits(1).says("rules.gpack-conflict");
        assert_eq!(desk.read("out/debian/rules"), mine);
    }
    let marked = desk.read("out/debian/rules.gpack-conflict");
    assert!(marked.contains("<<<<<<<") && marked.contains("=mine") && marked.contains("=two"));

    desk.sh("rm out/debian/rules.gpack-conflict");
    desk.kiln("emit", "--without zip -DKILN_MOTTO=two --out out").exits(0);
    assert_eq!(desk.read("out/debian/rules"), mine);
}

#[test]
fn a_spec_keeps_its_edits_and_its_changelog() {
    let desk = Desk::new();
    desk.kiln("emit", "--distro fedora --without zip --out out").exits(0);
    desk.replace("out/kiln.spec", "%check\n", "%check\necho mine\n");
    desk.replace(
        "out/kiln.spec",
        "%changelog\n",
        "%changelog\n* Fri Jan 01 2100 Others <o@example.org> - 1.2.0-2\n- Rebuilt\n\n",
    );
    desk.replace("kiln/CMakeLists.txt", "VERSION 1.2.0", "VERSION 1.3.0");
    desk.kiln("emit", "--distro fedora --without zip --out out").exits(0);
    let spec = desk.read("out/kiln.spec");
    assert!(spec.contains("echo mine") && spec.contains("Version:        1.3.0\n"));
    assert!(spec.contains("%changelog\n* Fri Jan 01 2100 Kiln Packagers <packagers@example.org> - 1.3.0-1\n- Update to 1.3.0\n\n* Fri Jan 01 2100 Others"), "{spec}");
}

#[test]
fn packaging_that_is_not_gpacks_is_not_touched() {
    let desk = Desk::new();
    desk.write("out/debian/control", "Source: by-hand\n");
    desk.kiln("emit", "--without zip --out out").exits(2).says("was not written by gpack");
    assert_eq!(desk.sh("find out -type f | xargs cat"), "Source: by-hand\n");
    desk.kiln("emit", "--out kiln").exits(2).says("--out is the source directory");

    desk.kiln("emit", "--without zip --out later").exits(0);
    desk.replace("later/debian/gpack.json", "\"format\": 1", "\"format\": 99");
    desk.kiln("emit", "--without zip --out later").exits(2).says("upgrade gpack");
}
