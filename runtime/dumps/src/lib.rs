//! Reads thread dumps.
