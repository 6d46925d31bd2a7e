//! The pages, over plain HTTP.
