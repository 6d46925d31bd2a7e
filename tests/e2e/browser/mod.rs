//! The pages in headless Chromium.

mod chromium;
mod every_page;
mod journey;
#[path = "../../service/pages/site.rs"]
mod site;
