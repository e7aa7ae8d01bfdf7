//! The cache: its limit, its command, and never serving what has changed.

use gpack::apt::Apt;
use gpack::cache::Context;
use gpack::distro::Target;

use crate::support::{Desk, Silent, cache, run};

#[test]
fn the_least_recently_used_entries_go_first_and_receipts_stay() {
    let desk = Desk::new();
    desk.sh("cd $(mkdir -p own; echo own); mkdir -p roots/{old,new} work/middle publish/receipt
        for entry in roots/old roots/new work/middle; do head -c 3M /dev/urandom > $entry/data; done
        ln roots/new/data roots/old/shared; touch -d '3 days ago' roots/old; touch -d '2 days ago' work/middle");
    let own = |arguments: &str, limit: &str| {
        run(desk.gpack_command(arguments).env("GPACK_CACHE", desk.path("own")).env("GPACK_CACHE_LIMIT", limit))
    };
    assert_eq!(own("cache --format json", "7MiB").exits(0).json()["bytes"].as_u64().unwrap() >> 20, 9);
    own("cache --trim", "7").exits(2).says("with its unit");
    own("cache --trim", "7 mib").exits(0).says("of at most 7.00 MiB");
    assert_eq!(desk.sh("cd own; echo */*"), "publish/receipt roots/new work/middle\n");

    let rival = std::fs::File::open(desk.path("own")).unwrap();
    rival.lock_shared().unwrap();
    own("cache --clear", "").exits(1).says("another gpack is using the cache");
    rival.unlock().unwrap();
    own("cache --clear", "").exits(0);
    assert_eq!(desk.sh("cd own; echo */*"), "publish/receipt\n");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_changed_patch_option_or_header_is_never_served_from_the_cache() {
    let desk = Desk::new();
    desk.append("kiln/include/kiln.h", "#define OF_HEADER \"h1\"\n");
    desk.append("kiln/src/kiln.c", "const char *marks(void) { return \"marks:\" OF_HEADER OF_OPTION\n\"p0\"; }\n");
    desk.append("kiln/CMakeLists.txt", "target_compile_definitions(kiln PRIVATE OF_OPTION=\"${MARK}\")\n");
    let marks = |patched: &str, option: &str| {
        desk.sh(&format!("rm -rf edited p; cp -r kiln edited; sed -i 's/\"p0\"/\"{patched}\"/' edited/src/kiln.c; diff -u kiln/src/kiln.c edited/src/kiln.c > mark.patch || true"));
        let choices = format!("--without zip,net --no-lint --patch mark.patch -D MARK={option}");
        let mut build = desk.gpack_command(&format!("build profiles/kiln.yaml --source kiln {choices} --out out"));
        // The changelog's date would otherwise tell each build from the last.
        run(build.env("SOURCE_DATE_EPOCH", "1790000000")).exits(0);
        desk.sh("dpkg-deb --fsys-tarfile out/libkiln1_*.deb | grep -ao 'marks:......'")
    };
    assert_eq!(marks("p1", "o1"), "marks:h1o1p1\n");
    assert_eq!(marks("p2", "o1"), "marks:h1o1p2\n");
    assert_eq!(marks("p2", "o2"), "marks:h1o2p2\n");
    desk.replace("kiln/include/kiln.h", "\"h1\"", "\"h2\"");
    assert_eq!(marks("p2", "o2"), "marks:h2o2p2\n");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_root_with_an_older_build_tool_than_the_archives_is_noticed() {
    let desk = Desk::new();
    let status = desk.sandbox("", &[]).outside("/var/lib/dpkg/status");
    desk.sh(&format!("sed '/^Package: ninja-build$/,/^$/s/^Version: /Version: 0~/' '{}' > status", status.display()));
    let context = Context { cache: &cache(), reporter: &Silent };
    let apt = Apt::of_packages(context, &Target::parse("debian").unwrap()).unwrap();
    assert!(apt.upgrades(&desk.path("status")).unwrap().contains(&"ninja-build".to_owned()));
    assert!(!apt.upgrades(&status).unwrap().contains(&"ninja-build".to_owned()));
}
