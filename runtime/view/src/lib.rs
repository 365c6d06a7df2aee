//! Draws results as text, data and pictures.
