//! The tree of tags: their paths, and which may go on a task together.

use std::collections::HashMap;

use super::bridge::malformed;
use super::raw::{Tag, TagStatus, require_ids};
use super::views::views;
use crate::base::{ErrorKind, Problem, Result};

const MAX_DEPTH: usize = 100;

views! {
    Segment { id: String, name: String, status: TagStatus }
    TagHierarchy { parent_id: Option<String>, child_ids: Vec<String>, path: Vec<Segment> }
    Exclusivity { children_are_mutually_exclusive: bool, member_of_mutually_exclusive_group_id: Option<String> }
    TagView { id: String, name: String, status: TagStatus, hierarchy: TagHierarchy, exclusivity: Exclusivity }
}

/// Each tag's path from the top, by its id.
pub struct Tags<'t>(HashMap<&'t str, Vec<&'t Tag>>);

impl<'t> Tags<'t> {
    pub fn of(all: &'t [Tag]) -> Result<Self> {
        require_ids(all.iter().map(|tag| &tag.id))?;
        let by_id: HashMap<&str, &Tag> = all.iter().map(|tag| (&*tag.id, tag)).collect();
        let path = |tag: &'t Tag| {
            let mut path: Vec<&Tag> = std::iter::successors(Some(tag), |tag| {
                by_id.get(tag.parent_id.as_deref()?).copied()
            })
            .take(MAX_DEPTH)
            .collect();
            path.reverse();
            path[0].parent_id.is_none().then_some((&*tag.id, path)).ok_or_else(|| {
                malformed(format!("the tag `{}` has a broken chain of parents", tag.id))
            })
        };
        all.iter().map(path).collect::<Result<_>>().map(Self)
    }

    /// The tags whose path contains the query, sorted by path.
    pub fn search(&self, query: &str, statuses: &[TagStatus]) -> Vec<&'t Tag> {
        let spelled = |path: &[&Tag]| {
            path.iter().map(|tag| tag.name.to_lowercase()).collect::<Vec<_>>().join(" / ")
        };
        let mut all: Vec<_> = self
            .0
            .values()
            .filter(|path| {
                statuses.contains(&path[path.len() - 1].status)
                    && spelled(path).contains(&query.trim().to_lowercase())
            })
            .collect();
        all.sort_by_cached_key(|path| {
            path.iter().map(|tag| (&tag.name, &tag.id)).collect::<Vec<_>>()
        });
        all.into_iter().map(|path| path[path.len() - 1]).collect()
    }

    pub fn view(&self, tag: &Tag) -> TagView {
        let path = &self.0[&*tag.id];
        let mut children: Vec<&Tag> = self
            .0
            .values()
            .map(|path| path[path.len() - 1])
            .filter(|child| child.parent_id.as_ref() == Some(&tag.id))
            .collect();
        children.sort_by_key(|child| (&child.name, &child.id));
        let segment =
            |tag: &&Tag| Segment { id: tag.id.clone(), name: tag.name.clone(), status: tag.status };
        let group = path.iter().nth_back(1).filter(|tag| tag.exclusive);
        TagView {
            id: tag.id.clone(),
            name: tag.name.clone(),
            status: tag.status,
            hierarchy: TagHierarchy {
                parent_id: tag.parent_id.clone(),
                child_ids: children.iter().map(|child| child.id.clone()).collect(),
                path: path.iter().map(segment).collect(),
            },
            exclusivity: Exclusivity {
                children_are_mutually_exclusive: tag.exclusive,
                member_of_mutually_exclusive_group_id: group.map(|parent| parent.id.clone()),
            },
        }
    }

    pub fn require_usable(&self, ids: &[String]) -> Result<()> {
        let refusal = |code, message: String| {
            Problem::failed(code, message)
                .hint("choose others with search_tags, and ask the user; vent makes no tag")
        };
        let mut paths: Vec<&[&Tag]> = Vec::new();
        for id in ids {
            let path = self.0.get(&**id).ok_or_else(|| {
                refusal(ErrorKind::OmnifocusTagNotFound, format!("no tag has the id `{id}`"))
            })?;
            if path.iter().any(|tag| tag.status != TagStatus::Active) {
                return Err(refusal(
                    ErrorKind::OmnifocusTagNotAllowed,
                    format!("the tag `{id}`, or one above it, is not active"),
                ));
            }
            // The app would silently remove the earlier tag.
            let excludes = |other: &&[&Tag]| {
                path.iter()
                    .zip(*other)
                    .position(|(tag, other)| tag.id != other.id)
                    .is_some_and(|fork| fork > 0 && path[fork - 1].exclusive)
            };
            if paths.iter().any(excludes) {
                return Err(refusal(
                    ErrorKind::OmnifocusMutuallyExclusiveTags,
                    format!("the tag `{id}` and an earlier one exclude each other"),
                ));
            }
            paths.push(path);
        }
        Ok(())
    }
}
