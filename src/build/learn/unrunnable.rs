//! Tells the tests that fail for want of something from those that show a fault.

use std::sync::LazyLock;

use regex::Regex;

use super::complaints;
use crate::recipe::patches::Lessons;
use crate::text::pattern;

/// CTest's line for a finished test. A failed test's output follows it.
static RESULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ *\d+/\d+ Test +#\d+: (?<name>.+?) \.+(?<result>.*)$"));
static FAILED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\*\*\*(Failed|Exception|Timeout|Not Run +\d)"));
/// What programs say without a GPU, a display or a network.
static NO_BUILDER_HAS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \bno\ (opencl|cuda|vulkan|hip|rocm|gpu)([\ -]capable)?\ (platform|device|driver)
        | CL_(PLATFORM|DEVICE)_NOT_FOUND | clGetPlatformIDs.*-1001 | VK_ERROR_INCOMPATIBLE_DRIVER
        | (hip|cuda)_?Error_?(No_?Device|InsufficientDriver) | CUDA\ driver\ version\ is\ insufficient
        | libcuda\.so\.1:\ cannot\ open | open.*/dev/(dri|kfd|nvidia)
        | (can.?t|cannot|could\ not|unable\ to|failed\ to)\ (open|connect\ to)\ (X\ )?display
        | could\ not\ resolve\ (host|proxy) | failure\ in\ name\ resolution | network\ is\ unreachable",
    )
});

/// Each failed test's name and output.
fn failures(log: &str) -> Vec<(&str, &str)> {
    let log = log.split("% tests passed").next().unwrap_or_default();
    let results = RESULT.captures_iter(log).zip(RESULT.split(log).skip(1));
    let failed = results.filter(|(line, _)| FAILED.is_match(&line["result"]));
    failed.filter_map(|(line, output)| Some((line.name("name")?.as_str(), output))).collect()
}

/// Asks for what the tests lack, and then gives up those that still lack it. One other failure, and nothing is learnt.
pub fn of_tests(log: &str, known: &Lessons) -> Lessons {
    let (mut lessons, mut lacking) = (known.clone(), Vec::new());
    for (name, output) in failures(log) {
        let missed = complaints::missed_by_tests(output);
        if NO_BUILDER_HAS.is_match(output) {
            lessons.unrunnable_tests.insert(name.to_owned());
        } else if missed.is_empty() {
            return known.clone();
        } else {
            lessons.missed.extend(missed);
            lacking.push(name.to_owned());
        }
    }
    if lessons.missed == known.missed {
        lessons.unrunnable_tests.extend(lacking);
    }
    lessons
}
