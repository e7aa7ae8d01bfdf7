//! Tells the tests that fail for want of something from those that show a fault.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// CTest's line for a finished test. A failed test's output follows it.
static RESULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ *\d+/\d+ Test +#\d+: (?<name>.+?) \.+(?<result>.*)$"));
static FAILED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\*\*\*(Failed|Exception|Timeout|Not Run +\d)"));
/// What programs say without a GPU, a display, a network, or a program or Python module that they run.
static LACKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \bno\ (opencl|cuda|vulkan|hip|rocm|gpu)([\ -]capable)?\ (platform|device|driver)
        | CL_(PLATFORM|DEVICE)_NOT_FOUND | clGetPlatformIDs.*-1001 | VK_ERROR_INCOMPATIBLE_DRIVER
        | (hip|cuda)_?Error_?(No_?Device|InsufficientDriver) | CUDA\ driver\ version\ is\ insufficient
        | libcuda\.so\.1:\ cannot\ open | open.*/dev/(dri|kfd|nvidia)
        | (can.?t|cannot|could\ not|unable\ to|failed\ to)\ (open|connect\ to)\ (X\ )?display
        | could\ not\ resolve\ (host|proxy) | failure\ in\ name\ resolution | network\ is\ unreachable
        | \d:\ [\w+-]+:\ (command\ )?not\ found | env:\ \S+\ No\ such\ file | No\ module\ named",
    )
});

/// The failed tests, if each of them says what it lacks. One other failure, and there are none.
pub fn tests(log: &str) -> BTreeSet<String> {
    let log = log.split("% tests passed").next().unwrap_or_default();
    let results = RESULT.captures_iter(log).zip(RESULT.split(log).skip(1));
    let failed = results.filter(|(line, _)| FAILED.is_match(&line["result"]));
    let lacking = failed.map(|(line, output)| {
        (line["result"].contains("Not Run") || LACKS.is_match(output)).then(|| line["name"].to_owned())
    });
    lacking.collect::<Option<_>>().unwrap_or_default()
}
