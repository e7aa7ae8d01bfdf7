//! `gpack init`: gpack's guesses about a project, as a profile to correct.

use anyhow::Result;

use crate::cmake::options::truth;
use crate::recipe::{Recipe, Value};
use crate::text;

fn scalar(value: &str) -> Result<String> {
    Ok(serde_yaml::to_string(&text::one_line(value))?.trim_end().to_owned())
}

fn list(names: &[String]) -> Result<String> {
    Ok(format!("[{}]", text::list(names.iter().map(|name| scalar(name)).collect::<Result<Vec<_>>>()?)))
}

/// `base` is the profile that the recipe came from, if any.
pub fn profile(recipe: &Recipe, base: Option<&str>) -> Result<String> {
    let mut lines = vec![
        "# `gpack schema` prints the schema of this file, for editors.".to_owned(),
        format!("format: {}", crate::profile::FORMAT),
    ];
    if let Some(base) = base {
        lines.extend([
            format!("extends: {}", scalar(base)?),
            "# Change a feature's default like this:\n# features:\n#   NAME: {default: false}".to_owned(),
        ]);
        return Ok(lines.join("\n") + "\n");
    }
    lines.push(format!("name: {}", scalar(&recipe.name)?));
    lines.push(format!("# From upstream's README or CMake project.\nsummary: {}", scalar(&recipe.summary)?));
    lines.push(format!(
        "description: >-\n  {}",
        text::wrap_paragraphs(&text::one_line(&recipe.description), 96).join("\n  ")
    ));
    lines.push(
        recipe
            .homepage
            .as_deref()
            .map_or(Ok("# homepage: unknown".to_owned()), |url| scalar(url).map(|url| format!("homepage: {url}")))?,
    );
    if recipe.layout.private {
        lines.push("# Some of its libraries have no version in their soname.\nprivate: true".to_owned());
    }
    if let Some((option, _)) = recipe.layout.plugins() {
        lines.push(format!(
            "# Upstream would put its plugins among the programs.\nplugins: {{option: {}}}",
            scalar(option)?
        ));
    }
    if !recipe.profile.mend.is_empty() {
        let names = text::list(recipe.profile.mend.iter().map(|mend| mend.name()));
        lines.push(format!("# Patches that gpack writes, for what upstream has no switch for.\nmend: [{names}]"));
    }
    if !recipe.profile.edit.is_empty() {
        let edits = serde_yaml::to_string(&recipe.profile.edit)?;
        lines.push(format!(
            "# What is absent from the source, or does not build.\nedit:\n{}",
            textwrap::indent(edits.trim_end(), "  ")
        ));
    }
    lines.extend((!recipe.guessed.is_empty()).then(|| "options:".to_owned()));
    for (define, reason) in &recipe.guessed {
        // The version would be wrong for the next release.
        if let Value::Text(value) = &define.value
            && *value != recipe.release.version
        {
            lines.push(format!(
                "  {}: {}  # {}",
                define.name,
                if truth(value).is_some() { value.clone() } else { scalar(value)? },
                text::one_line(reason)
            ));
        }
    }
    let names: Vec<String> =
        recipe.dependencies.iter().filter_map(|dependency| dependency.packages.first().cloned()).collect();
    if !names.is_empty() {
        lines.push(format!("# What configuring needed.\ndependencies: {}\ndefine-dependencies:", list(&names)?));
    }
    for (name, dependency) in names.iter().zip(&recipe.dependencies) {
        let on_debian = format!("debian: {}", list(dependency.in_root.as_deref().unwrap_or_default())?);
        let on_target = recipe.target.is_foreign().then(|| list(&dependency.packages)).transpose()?;
        let on_target = on_target.map(|packages| format!(", {}: {packages}", recipe.target.distro)).unwrap_or_default();
        lines.push(format!("  {}: {{packages: {{{on_debian}{on_target}}}}}", scalar(name)?));
    }
    let skipped: Vec<String> = recipe.gpu_tests.union(&recipe.unbuilt_tests).cloned().collect();
    if !skipped.is_empty() {
        lines.push(format!(
            "tests:\n  # These need a GPU, or a program that is not built.\n  skip: {}",
            list(&skipped)?
        ));
    }
    if !recipe.offered.is_empty() {
        lines.push(format!("# Optional, for --with: {}", text::list(&recipe.offered)));
    }
    Ok(lines.join("\n") + "\n")
}
