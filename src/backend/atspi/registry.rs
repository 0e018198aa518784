//! The apps that are on the accessibility bus.

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use futures_util::future::join_all;

use super::AtspiApp;
use super::bus::{self, Addresses, Bus};
use crate::backend::{AppInfo, Error, Handle, Result};

pub struct Registry(Bus);

impl Registry {
    pub fn connect(
        addresses: &Addresses,
        advertised: impl FnOnce() -> Option<String>,
    ) -> Result<Self> {
        Bus::connect(addresses, advertised).map(Self)
    }

    /// An app that does not answer within `patience` is listed as silent, with no name.
    pub fn apps(&self, patience: Duration) -> Result<Vec<AppInfo>> {
        self.0.block_on(async {
            let roots =
                self.0.counted_children(&bus::root_of(bus::REGISTRY)).await.map_err(|error| {
                    Error::Denied {
                        cause: format!("the accessibility registry cannot be read: {error}"),
                        remedy: "install at-spi2-core and log in again".to_owned(),
                    }
                })?;
            let described =
                join_all(roots.into_iter().map(|root| self.describe(root, patience))).await;
            Ok(described.into_iter().flatten().collect())
        })
    }

    pub fn describe_again(&self, app: &AppInfo) -> Result<AppInfo> {
        let described = self
            .0
            .block_on(self.describe(bus::root_of(&app.address), bus::CALL_LIMIT))
            .ok_or(Error::AppGone)?;
        if described.is_unresponsive { Err(Error::Busy) } else { Ok(described) }
    }

    async fn describe(&self, root: Handle, patience: Duration) -> Option<AppInfo> {
        let bus = &self.0;
        let pid = bus.pid_of(&root.owner).await.ok()?;
        let about = |name| bus.text_property(&root, bus::APPLICATION, name);
        let asked = async {
            futures_util::join!(
                bus.text_property(&root, bus::ACCESSIBLE, "Name"),
                about("ToolkitName"),
                about("Version")
            )
        };
        let answers = tokio::time::timeout(patience, asked).await;
        let (name, toolkit, version) =
            answers.unwrap_or((Err(Error::Busy), Err(Error::Busy), Err(Error::Busy)));
        let toolkit = format!("{} {}", toolkit.unwrap_or_default(), version.unwrap_or_default());
        Some(AppInfo {
            is_unresponsive: name == Err(Error::Busy),
            name: name.unwrap_or_default().trim().to_owned(),
            pid,
            toolkit: toolkit.trim().to_owned(),
            address: root.owner.to_string(),
            ..AppInfo::default()
        })
    }

    pub fn open(&self, info: &AppInfo) -> AtspiApp {
        AtspiApp {
            info: info.clone(),
            events: OnceCell::new(),
            bus: self.0.for_one_app(&info.toolkit),
            address: OnceCell::new(),
            mirror: RefCell::default(),
            pages: RefCell::default(),
            pending_hit_test: RefCell::default(),
            last_read: RefCell::default(),
            translator: Default::default(),
            action_connections: RefCell::default(),
        }
    }
}
