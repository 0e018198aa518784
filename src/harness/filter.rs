//! Selection by name, as in `--only` and `--round`. Letter case is ignored.

use crate::base::text::choices_hint;
use crate::base::{ErrorKind, Problem, Result};

/// An empty `wanted` selects every name.
pub fn selects(wanted: &[String], name: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(name))
}

/// Fails with a usage error for the first wanted name that is not known.
pub fn check(wanted: &[String], known: &[&str], message: impl Fn(&str) -> String) -> Result<()> {
    let is_known = |name: &str| known.iter().any(|known| known.eq_ignore_ascii_case(name));
    wanted.iter().find(|name| !is_known(name)).map_or(Ok(()), |name| {
        Err(Problem::invalid(ErrorKind::Usage, message(name)).hint(choices_hint(name, known)))
    })
}
