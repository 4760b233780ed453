//! Lists in pages sized by bytes, so that memory does not follow the size of the objects.

use std::time::Duration;

use kube::{api::ListParams, core::Request};

use crate::{
    api_server::{
        Accept, ApiError, ApiServer,
        wire::{Object, Page},
    },
    backoff::Backoff,
};

const PAGE_BYTES: usize = 512 << 10;
/// Eight objects of etcd's largest size fit in one reply.
const SMALLEST_PAGE: usize = 8;
const LARGEST_PAGE: usize = 500;
/// Tries of one page, before the pages so far are given up.
const TRIES: u32 = 4;
const RETRY: Backoff = Backoff { first: Duration::from_millis(200), most: Duration::from_secs(2) };

/// The resourceVersion that the server has now, for the price of one object's metadata.
pub async fn latest_version(api: &ApiServer, requests: &Request) -> Result<String, ApiError> {
    let one = api.send(requests.list_metadata(&ListParams::default().limit(1)), Accept::Object).await?;
    Ok(serde_json::from_slice::<Page>(&one)?.metadata.resource_version)
}

/// Visits every object of one consistent snapshot, and returns that snapshot's resourceVersion.
pub async fn list(
    api: &ApiServer,
    selector: Option<&str>,
    request: impl Fn(&ListParams) -> Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    mut visit: impl FnMut(&Object<'_>),
) -> Result<String, ApiError> {
    let mut params = ListParams { label_selector: selector.map(Into::into), ..ListParams::default() };
    let (mut limit, mut failures) = (SMALLEST_PAGE, 0);
    loop {
        params.limit = Some(limit as u32);
        let body = match api.patiently(async || api.send(request(&params), Accept::Object).await).await {
            Err(ApiError::TooLarge) if limit > SMALLEST_PAGE => {
                limit = SMALLEST_PAGE;
                continue;
            }
            Err(error) if error.is_transient() && params.continue_token.is_some() && failures + 1 < TRIES => {
                tokio::time::sleep(RETRY.delay(failures)).await;
                failures += 1;
                continue;
            }
            reply => reply?,
        };
        failures = 0;
        let page: Page = serde_json::from_slice(&body)?;
        let items = page.items.unwrap_or_default();
        items.iter().for_each(&mut visit);
        if page.metadata.next.is_empty() {
            return Ok(page.metadata.resource_version);
        }
        params.continue_token = Some(page.metadata.next);
        limit = (items.len() * PAGE_BYTES / body.len()).clamp(SMALLEST_PAGE, LARGEST_PAGE);
    }
}
