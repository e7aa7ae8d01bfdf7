use std::cmp::Ordering;

use gpack::profile::Loaded;
use gpack::source::version;

use crate::support::{Desk, column};

#[test]
fn build_tags_and_semantic_versions_sort_in_release_order() {
    let upstream = Loaded::named("llama.cpp").unwrap().profile.upstream;
    let tags = ["b999", "b5926", "b9585", "b10353", "v0.1.0-rc1", "v0.1.0", "0.6.0", "v0.10.0", "v1.0.0"];
    let versions = tags.map(|tag| version::from_tag(tag, &upstream).unwrap());
    assert_eq!((versions[2].as_str(), versions[4].as_str()), ("0.0.9585", "0.1.0~rc1"));
    let desk = Desk::new();
    for pair in versions.windows(2) {
        desk.sh(&format!("dpkg --compare-versions {} lt {}", pair[0], pair[1]));
        assert_eq!(rpm_version::rpm_evr_compare(&pair[0], &pair[1]), Ordering::Less);
    }
    assert_eq!(version::of_release("b9781-mix-1f1aaa4", &upstream), None);
}

#[test]
fn a_given_tarball_keeps_its_bytes_and_a_made_one_depends_only_on_the_files() {
    let desk = Desk::new();
    desk.sh("tar -cJf kiln-1.2.5.tar.xz kiln");
    desk.gpack("emit profiles/kiln.yaml --source kiln-1.2.5.tar.xz --without zip --out given").exits(0);
    desk.sh("cmp kiln-1.2.5.tar.xz given/kiln_1.2.5.orig.tar.xz");

    desk.kiln("emit", "--without zip --out first").exits(0);
    desk.sh("(umask 077; cp -r kiln copy); touch -d 2020-02-02 copy/README.md; mkdir copy/debian copy/b; touch copy/debian/x copy/b/CMakeCache.txt");
    // With an empty cache, so that the tarball really is made again.
    let mut again = desk.gpack_command("emit profiles/kiln.yaml --source copy --without zip --root host --out second");
    let cache = tempfile::tempdir().unwrap();
    crate::support::run(again.env("GPACK_CACHE", cache.path())).exits(0);
    desk.sh("cmp first/*.orig.tar.gz second/*.orig.tar.gz");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_git_url_builds_the_newest_tag_with_its_submodules() {
    let desk = Desk::new();
    desk.sh("rm -r forge/third_party
        (cd kiln && git init -q && git add . && git commit -qm kiln)
        cd forge && git init -q && git -c protocol.file.allow=always submodule -q add ../kiln third_party/kiln
        git add . && git commit -qm one && git tag v3.9.0
        echo two > two && git add . && git commit -qm two && git tag -a v3.10.0 -m release
        echo three > three && git add . && git commit -qm three && git tag v4.0.0-rc1");
    let url = format!("file://{}", desk.path("forge").display());
    let gpack = |command: &str, source: &str, more: &str| {
        let mut command =
            desk.gpack_command(&format!("{command} profiles/forge.yaml --without zip --format json {more} --source"));
        crate::support::run(command.arg(source))
    };
    let built = gpack("build", &url, "--no-lint --out out").exits(0).json();
    assert_eq!(built["version"], "3.10.0-1~debian13");
    assert!(column(&built["packages"], "name").contains(&"libforge-backend-net".to_owned()));
    let members = desk.sh("tar -tf out/forge_3.10.0.orig.tar.gz");
    assert!(
        members.contains("/two\n") && members.contains("third_party/kiln/src/kiln.c") && !members.contains("/three")
    );

    assert_eq!(gpack("plan", &url, "--upstream-version 3.9.0").exits(0).json()["version"], "3.9.0-1~debian13");
    gpack("plan", &format!("{url}#v3.1O.0"), "").exits(2).says("did you mean `v3.10.0`");
}

#[test]
fn a_git_server_is_asked_for_one_commit_of_each_repository() {
    let desk = Desk::new();
    // The commits are this run's own, so that the cache cannot have them.
    desk.sh("rm -r forge/third_party; date +%s%N | tee kiln/run > forge/run
        (cd kiln && git init -q && git add . && git commit -qm one)
        cd forge && git init -q && git -c protocol.file.allow=always submodule -q add ../kiln third_party/kiln
        git add . && git commit -qm one && git commit -q --allow-empty -m two && git tag v3.0.1
        cd ../kiln && sed -i s/KILN_MOTTO/KILN_LATER/ CMakeLists.txt && git commit -qam later");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/forge@v3.0.1", listener.local_addr().unwrap());
    let (base, trace) = (desk.path(""), desk.path("packets"));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let socket = std::os::fd::OwnedFd::from(stream);
            let mut daemon = std::process::Command::new("git");
            daemon.args(["daemon", "--inetd", "--export-all"]).arg(format!("--base-path={}", base.display()));
            daemon.env("GIT_TRACE_PACKET", &trace).stdin(socket.try_clone().unwrap()).stdout(socket).status().unwrap();
        }
    });
    let listed = desk.gpack(&format!("options {url} --format json")).exits(0).json();
    assert!(column(&listed["options"], "name").contains(&"KILN_MOTTO".to_owned()));
    assert!(desk.read("packets").contains("deepen 1"));
}

#[test]
fn a_checkout_gives_its_tracked_files_and_its_place_in_history() {
    let desk = Desk::new();
    desk.sh("cd kiln && git init -q && git add . && git commit -qm one && git tag v1.2.0 && git commit -q --allow-empty -m two; echo token > secret");
    let emitted =
        desk.kiln("emit", "--without zip --out out --format json").exits(0).says("untracked paths (secret)").json();
    assert!(emitted["version"].as_str().unwrap().starts_with("1.2.0+git20260304.0506."), "{emitted}");
    assert!(!desk.sh("tar -tf out/*.orig.tar.gz").contains("secret"));
    assert_eq!(desk.sh("git -C kiln status --porcelain"), "?? secret\n");

    desk.sh("cd kiln && mkdir vendor && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor");
    desk.kiln("plan", "").exits(2).says("git submodule update");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn apt_gives_the_archives_tarball_and_the_built_in_profile_serves_it() {
    let desk = Desk::new();
    let plan = desk
        .gpack("plan apt:ggml --without vulkan,blas --format json")
        .exits(0)
        .says("skipped ggml-backend-dir.patch: upstream has GGML_BACKEND_DIR")
        .json();
    assert_eq!(column(&plan["packages"], "role"), ["library", "development", "backend"]);
    assert_eq!(plan["patches"], serde_json::json!(["ggml-no-backends-from-cwd.patch"]));
    assert!(plan["packages"][0]["files"].to_string().contains("libggml-cpu"));

    // Each of these is refused before any SDK is downloaded.
    desk.gpack("plan apt:ggml --with hip").exits(2).says("this release needs HIP").says("debian:trixie has 5.7");
    desk.gpack("plan apt:ggml --with cuda --gpu-arch sm_120").exits(2).says("CUDA 12.4 cannot compile for sm_120");
    desk.gpack("plan apt:ggml --with cuda --gpu-arch native").exits(2).says("depends on the builder");
    desk.gpack("options apt:ggml=0.0.1").exits(2).says("has no ggml 0.0.1");
}

#[test]
fn an_archive_cannot_write_outside_its_tree() {
    let desk = Desk::new();
    desk.sh("mkdir -p outside evil/link && echo x > evil/link/file && ln -s \"$PWD/outside\" pointer
        tar -cf through-link.tar --transform 's,pointer,evil/link,' pointer evil/link/file
        tar -cPf upwards.tar --transform 's,^evil,../../evil,' evil/link/file
        tar -cz kiln | head -c 900 > cut-1.0.tar.gz || true");
    desk.gpack("options through-link.tar").exits(2).says("cannot unpack");
    desk.gpack("options upwards.tar").exits(2).says("lies outside the tree");
    desk.gpack("options cut-1.0.tar.gz").exits(2).says("get the file again");
    assert_eq!(desk.sh("ls outside"), "");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn what_is_unknown_is_asked_for_and_not_invented() {
    let desk = Desk::new();
    let mut anonymous = desk.gpack_command("emit profiles/kiln.yaml --source kiln");
    crate::support::run(anonymous.env_remove("DEBFULLNAME").env_remove("DEBEMAIL"))
        .exits(2)
        .says("maintainer is unknown");
    desk.replace("kiln/CMakeLists.txt", "VERSION 1.2.0 ", "");
    desk.replace("kiln/CMakeLists.txt", "VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}", "SOVERSION 1");
    desk.sh("find kiln -type f -exec touch -d 2026-05-06T12:00Z {} +");
    desk.kiln("plan", "--without zip").exits(0).says("so it is 0~20260506 after its newest file");
    desk.append("kiln/CMakeLists.txt", "set(MAJOR_VERSION 5)\nset(MINOR_VERSION 6)\n");
    desk.kiln("plan", "--without zip").exits(0).says("kiln 5.6-1");
    desk.write(
        "kiln/include/version.h",
        "#define ZIP_VERSION \"9.9\"\r\n#define KILN_MAJOR_VERSION 4 // API\r\n# define KILN_MINOR_VERSION (2)\r\n",
    );
    desk.kiln("plan", "--without zip").exits(0).says("kiln 4.2-1");
    desk.write("kiln/VERSION", "\u{feff}3.1.4\r\n");
    desk.kiln("plan", "--without zip").exits(0).says("kiln 3.1.4-1");
    desk.append("kiln/CMakeLists.txt", "set(Kiln_VERSION_MAJOR 2)\nset(Kiln_VERSION_MINOR 7)\n");
    desk.kiln("plan", "--without zip").exits(0).says("kiln 2.7-1");
    desk.append("profiles/kiln.yaml", "upstream: {build-number-option: KILN_BUILD}\n");
    desk.kiln("plan", "").exits(2).says("--upstream-version");
    desk.gpack("plan lama.cpp").exits(2).says("did you mean `llama.cpp`");
}
