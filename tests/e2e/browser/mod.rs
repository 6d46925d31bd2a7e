//! The pages in headless Chromium.

mod chromium;
mod every_page;
mod journey;
mod steps;
