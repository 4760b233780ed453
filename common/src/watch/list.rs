//! Lists in pages sized by bytes, so that memory does not follow the size of the objects.

use kube::api::ListParams;

use crate::api_server::{
    Accept, ApiError, ApiServer,
    wire::{Object, Page},
};

const PAGE_BYTES: usize = 512 << 10;
/// Eight objects of etcd's largest size fit in one reply.
const SMALLEST_PAGE: usize = 8;
const LARGEST_PAGE: usize = 500;

/// Visits every object of one consistent snapshot, and returns that snapshot's resourceVersion.
pub(crate) async fn list(
    api: &ApiServer,
    selector: Option<&str>,
    request: impl Fn(&ListParams) -> Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    mut visit: impl FnMut(&Object<'_>),
) -> Result<String, ApiError> {
    let mut params = ListParams { label_selector: selector.map(Into::into), ..ListParams::default() };
    let mut limit = SMALLEST_PAGE;
    loop {
        params.limit = Some(limit as u32);
        let body = match api.send(request(&params), Accept::Object).await {
            Err(ApiError::TooLarge) if limit > SMALLEST_PAGE => {
                limit = SMALLEST_PAGE;
                continue;
            }
            reply => reply?,
        };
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
