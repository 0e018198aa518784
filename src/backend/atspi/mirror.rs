//! A copy of an app's tree that its events keep up to date, so that a capture reads only what has changed.

use std::rc::Rc;
use std::sync::Arc;

use fnv::FnvHashSet;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryFutureExt, join};

use super::bus::Bus;
use super::cache::{CachedNode, NodeCache};
use super::events::{Events, Stale};
use super::items::{Item, Items};
use super::node;
use super::refresh::{is_lineage_intact, list, refresh};
use super::staleness::{self, Poll, StaleSet};
use super::walk::{self, IN_FLIGHT, Reader};

use crate::backend::walk::{MAX_NODES, Walk};
use crate::backend::{Capture, Error, Handle, Result, Scope};
use crate::tree::{Node, Role};

/// To ask about one element costs about as much as the bulk answer does for this many.
const BULK_ADVANTAGE: usize = 16;
/// To read a new element costs about as much as to refresh this many.
const REFRESH_ADVANTAGE: usize = 8;
/// So many elements are always worth asking about one by one.
const FEW: usize = 24;

#[derive(Default)]
pub struct Mirror {
    cache: NodeCache,
    /// What the cache holds as a tree, if the app has been listened to since that was read.
    last: Option<Last>,
    stale: StaleSet,
    /// The cache has changed since `last` was built.
    has_changed: bool,
    /// A change came with no event, so others may have.
    is_suspect: bool,
    /// The elements that have been read in full since the last barrier.
    fresh: FnvHashSet<Handle>,
}

struct Last {
    seen: Arc<Capture>,
    scope: Scope,
    polled: Option<Vec<(Handle, Poll)>>,
}

enum Job {
    Visit,
    Refresh(Stale),
    /// The children of one of GTK's containers.
    List,
}

/// Adds translations to a capture.
type Finish<'f> = &'f dyn Fn(Capture) -> Capture;

impl Mirror {
    /// `events` are given if the app's toolkit sends enough of them.
    pub async fn capture(
        &mut self,
        bus: &Bus,
        root: &Handle,
        events: Option<&Events>,
        scope: &Scope,
        finish: Finish<'_>,
    ) -> Result<Arc<Capture>> {
        // After a failure, some of the journal would be lost.
        let mut mirror = std::mem::take(self);
        let seen = match events {
            Some(events) => mirror.follow(bus, root, events, scope, finish).await?,
            None => None,
        };
        let seen = match seen {
            Some(seen) => seen,
            None => {
                let seen = Arc::new(finish(mirror.read_in_bulk(bus, root, scope).await?));
                events.inspect(|_| mirror.keep(bus, &seen, scope));
                seen
            }
        };
        *self = mirror;
        Ok(seen)
    }

    fn keep(&mut self, bus: &Bus, seen: &Arc<Capture>, scope: &Scope) {
        let polled = staleness::polled(bus, seen, &self.cache, scope);
        for &id in &seen.changed_during_read {
            self.stale.of(&seen.handles[id]).children = true;
        }
        self.last = Some(Last { seen: Arc::clone(seen), scope: scope.clone(), polled });
        self.has_changed = false;
    }

    async fn read_in_bulk(&mut self, bus: &Bus, root: &Handle, scope: &Scope) -> Result<Capture> {
        let Self { mut cache, stale, .. } = std::mem::take(self);
        // The bulk answer shows no change of a text or an attribute.
        cache.elements.retain(|handle, _| {
            stale.0.get(handle).is_none_or(|stale| !stale.details && !stale.names)
        });
        let seen;
        (seen, self.cache) = walk::partial_capture(bus, root, scope, &cache).await?;
        Ok(seen)
    }

    /// `None` if the events will not do this time.
    async fn follow(
        &mut self,
        bus: &Bus,
        root: &Handle,
        events: &Events,
        scope: &Scope,
        finish: Finish<'_>,
    ) -> Result<Option<Arc<Capture>>> {
        let Some(last) = self.last.take() else {
            // The app sends events only once it has heard of the listener.
            events.barrier(bus).await;
            events.take_journal();
            *self = Self::default();
            return Ok(None);
        };
        // Chromium's bulk answer often lacks its pages.
        let budget = if bus.is_chromium {
            MAX_NODES
        } else {
            FEW.max(self.cache.elements.len() / BULK_ADVANTAGE)
        };
        let is_cheap = |all: &&Vec<(Handle, Poll)>| {
            all.iter().filter(|(_, poll)| *poll == Poll::Everything).count() <= budget
        };
        let polled =
            last.polled.as_ref().filter(is_cheap).filter(|_| {
                scope.accepts_mirror && !scope.needs_fresh_attributes && !self.is_suspect
            });
        let listed = match polled {
            Some(_) => events.barrier(bus).await,
            None => None,
        };

        let journal = events.take_journal();
        if !journal.is_complete() {
            *self = Self::default();
            return Ok(None);
        }
        self.stale.note(&journal, &last.seen, &mut self.cache);
        let watched = self.cache.watched(scope);
        let (Some(polled), Some(listed), true) =
            (polled, listed, self.cache.serves(scope, &watched))
        else {
            return Ok(None);
        };
        self.stale.watch(&watched, &self.cache);
        if bus.is_chromium {
            self.stale.compare(&listed, &last.seen);
        } else if self.cache.elements.get(root).is_none_or(|known| *known.children != listed) {
            self.stale.of(root).children = true;
        }
        // Which menus are polled depends on the scope.
        let is_same_scope =
            (&last.scope.labels, &last.scope.sought) == (&scope.labels, &scope.sought);
        let for_scope =
            (!is_same_scope).then(|| staleness::polled(bus, &last.seen, &self.cache, scope));
        let Some(polled) = for_scope.as_ref().map_or(Some(polled), Option::as_ref) else {
            return Ok(None);
        };
        self.fresh.clear();
        let Some(gone) = self.update(bus, polled, scope, budget).await? else {
            return Ok(None);
        };
        if !self.has_changed
            && is_same_scope
            && last.seen.is_mirrored
            && last.seen.changed_during_read.is_empty()
        {
            return Ok(Some(Arc::clone(&self.last.insert(last).seen)));
        }
        let Some(seen) = self.build(root, &gone) else { return Ok(None) };
        let seen = Arc::new(finish(seen));
        self.keep(bus, &seen, scope);
        Ok(Some(seen))
    }

    /// What to ask about each element that is stale or polled, or `None` if that is too much work.
    fn jobs(&self, polled: &[(Handle, Poll)], budget: usize) -> Option<Vec<(Handle, Job)>> {
        let mut stale = self.stale.0.clone();
        stale.retain(|handle, stale| {
            *stale != Stale::default() && self.cache.elements.contains_key(handle)
        });
        let mut waiting = Vec::new();
        for (handle, poll) in polled {
            let Some(known) = self.cache.elements.get(handle) else { continue };
            let is_plain = known.is_widget
                && !known.lacks_rows
                && !known.node.has_state("manages descendants");
            match (poll, stale.contains_key(handle)) {
                (Poll::Children, false) if is_plain => waiting.push((handle.clone(), Job::List)),
                (Poll::Children, _) => stale.entry(handle.clone()).or_default().children = true,
                (Poll::Everything, false) => waiting.push((handle.clone(), Job::Visit)),
                (Poll::Everything, true) => {
                    _ = stale.insert(
                        handle.clone(),
                        Stale { names: true, states: true, children: true, ..Stale::default() },
                    )
                }
            }
        }
        if stale.len() > budget * REFRESH_ADVANTAGE {
            return None;
        }
        waiting.extend(stale.into_iter().map(|(handle, stale)| (handle, Job::Refresh(stale))));
        Some(waiting)
    }

    /// Reads what is stale, polled or new. Returns the elements that have gone, or `None` if that is too much work.
    async fn update(
        &mut self,
        bus: &Bus,
        polled: &[(Handle, Poll)],
        scope: &Scope,
        budget: usize,
    ) -> Result<Option<FnvHashSet<Handle>>> {
        let Some(mut waiting) = self.jobs(polled, budget) else { return Ok(None) };
        let mut queued: FnvHashSet<Handle> = FnvHashSet::default();
        let mut gone = FnvHashSet::default();
        let mut read = Vec::new();
        let mut recounted = Vec::new();
        let cache = &self.cache;
        let items = Items::default();
        let reader = Reader::partial(bus, &items, cache, scope);
        let work = async |handle: Handle, job: Job| {
            let answer = match (cache.elements.get(&handle), &job) {
                (Some(known), Job::List) => list(bus, &reader, &handle, known, scope).await,
                (Some(known), &Job::Refresh(stale)) => {
                    refresh(bus, &reader, &handle, known, stale).await
                }
                _ => reader.visit(&handle).await,
            };
            (handle, job, answer)
        };
        let mut reading = FuturesUnordered::new();
        loop {
            while reading.len() < IN_FLIGHT[1] {
                let Some((handle, job)) = waiting.pop() else { break };
                reading.push(work(handle, job));
            }
            let Some((handle, job, answer)) = reading.next().await else { break };
            let now = match answer {
                Ok(now) => now,
                Err(Error::ElementGone) => {
                    gone.insert(handle);
                    continue;
                }
                Err(Error::Unsupported(_)) => return Ok(None),
                Err(error) => return Err(error),
            };
            let then = cache.elements.get(&handle);
            let is_same_list = then.is_some_and(|then| Rc::ptr_eq(&then.children, &now.children));
            for child in now.children.iter().take_while(|_| !is_same_list) {
                if !cache.elements.contains_key(child) && queued.insert(child.clone()) {
                    if queued.len() > budget {
                        return Ok(None);
                    }
                    waiting.push((child.clone(), Job::Visit));
                }
            }
            // Each of its rows says how many they are.
            let has_other_children =
                !is_same_list && then.is_some_and(|then| then.children != now.children);
            let kept = now.children.iter().take_while(|_| has_other_children);
            for child in kept.filter(|child| {
                cache
                    .elements
                    .get(*child)
                    .is_some_and(|known| !known.node.attribute("setsize").is_empty())
            }) {
                recounted.push(child.clone());
            }
            // An identifier that has left one element may have gone to any other.
            if then.is_some_and(|then| {
                then.node.identifier != now.node.identifier
                    && scope.identifiers.contains(&then.node.identifier)
            }) {
                drop(reading);
                self.cache = NodeCache::default();
                return Ok(None);
            }
            read.push((handle, job, now));
        }
        drop(reading);
        self.stale = StaleSet::default();
        gone.iter()
            .for_each(|handle| self.has_changed |= self.cache.elements.remove(handle).is_some());
        read.into_iter().for_each(|(handle, job, now)| self.store(handle, &job, now));
        self.reread(bus, scope, &recounted).await?;
        Ok(Some(gone))
    }

    fn store(&mut self, handle: Handle, job: &Job, now: CachedNode) {
        let then = self.cache.elements.get(&handle);
        if then.is_none() || matches!(job, Job::Refresh(Stale { details: true, states: true, .. }))
        {
            self.fresh.insert(handle.clone());
        }
        if then.is_none_or(|then| {
            !Rc::ptr_eq(&then.children, &now.children) && then.children != now.children
        }) {
            // The last bulk answer no longer says where these children were.
            self.cache.items = Rc::default();
            self.has_changed = true;
        }
        self.has_changed |=
            then.is_none_or(|then| !Arc::ptr_eq(&then.node, &now.node) && then.node != now.node);
        self.cache.elements.insert(handle, now);
    }

    /// `None` if an element is listed that was never read.
    fn build(&mut self, root: &Handle, gone: &FnvHashSet<Handle>) -> Option<Capture> {
        let elements = &mut self.cache.elements;
        let mut walk = Walk::new(root.clone(), crate::base::clock::system());
        while let Some((at, handle)) = walk.next_unread() {
            match elements.get(&handle) {
                Some(known) => {
                    walk.record(at, Arc::clone(&known.node), known.children.iter().cloned())
                }
                None if at > 0 && gone.contains(&handle) => {}
                None => return None,
            }
        }
        let seen = walk.finish();
        if elements.len() > seen.handles.len() {
            let reached: FnvHashSet<&Handle> = seen.handles.iter().collect();
            elements.retain(|handle, _| reached.contains(handle));
        }
        Some(Capture { is_partial: true, is_mirrored: true, ..seen })
    }

    /// Returns whether the mirror was wrong about any of it.
    pub async fn read_unreported(
        &mut self,
        bus: &Bus,
        elements: &[Handle],
        lineage: &[Handle],
    ) -> Result<bool> {
        let Some(Last { seen, scope, .. }) = &self.last else { return Ok(true) };
        let (seen, scope) = (Arc::clone(seen), scope.clone());
        let had_changed = std::mem::take(&mut self.has_changed);
        let known = lineage.iter().map_while(|handle| self.cache.elements.get(handle).cloned());
        let known: Vec<_> = lineage.iter().zip(known).collect();
        let (read, is_intact) =
            join!(self.reread(bus, &scope, elements), is_lineage_intact(bus, &known));
        let was_wrong = self.has_changed;
        self.has_changed |= had_changed;
        read?;
        if is_intact? {
            return Ok(was_wrong);
        }
        self.stale.lineage(&seen, &lineage[0]);
        Ok(true)
    }

    async fn reread(&mut self, bus: &Bus, scope: &Scope, elements: &[Handle]) -> Result<()> {
        let stale = Stale { states: true, details: true, ..Stale::default() };
        let items = Items::default();
        let reader = Reader::partial(bus, &items, &self.cache, scope);
        let unread: FnvHashSet<&Handle> =
            elements.iter().filter(|handle| !self.fresh.contains(handle)).collect();
        let known = unread
            .into_iter()
            .filter_map(|handle| Some((handle, self.cache.elements.get(handle)?)));
        let work = async |(handle, then): (&Handle, &CachedNode)| {
            let now = refresh(bus, &reader, handle, then, stale).map_ok(Some).await;
            node::optional(now).map(|now| (handle.clone(), now))
        };
        let answers: Vec<_> = futures_util::stream::iter(known)
            .map(work)
            .buffer_unordered(IN_FLIGHT[1])
            .collect()
            .await;
        for answer in answers {
            let (handle, now) = answer?;
            let then = &self.cache.elements[&handle];
            let Some(now) = now else {
                (self.is_suspect, self.has_changed) = (true, true);
                continue;
            };
            let across = |node: &Node| node.bounds.map(|[x, _, width, _]| [x, width]);
            if now.node.role == Role::ColumnHeader && across(&now.node) != across(&then.node) {
                // Its cells have moved with it.
                self.is_suspect = true;
            }
            self.store(handle, &Job::Refresh(stale), now);
        }
        Ok(())
    }

    pub fn window_of_web_element(&self, element: &Handle) -> Option<Handle> {
        let Capture { tree, handles, .. } = &*self.last.as_ref()?.seen;
        let id =
            handles.iter().position(|handle| handle == element).filter(|&id| tree[id].is_web())?;
        Some(handles[tree.top_level(id)].clone())
    }

    pub fn item(&self, element: &Handle) -> Option<Arc<Item>> {
        self.cache.elements.get(element).map(|known| Arc::clone(&known.item))
    }

    /// Takes a reading that was made for another purpose, which may show a change that had no event.
    pub fn compare(&mut self, element: &Handle, now: &Node) {
        let Some(then) = self.cache.elements.get(element).map(|known| &known.node) else { return };
        if (&then.identifier, &then.name, &then.value, &then.attributes, &then.states)
            != (&now.identifier, &now.name, &now.value, &now.attributes, &now.states)
        {
            let stale = self.stale.of(element);
            (stale.names, stale.states) = (true, true);
        }
    }
}
