//! Runs a script's clauses in the host and keeps its aggregations.
