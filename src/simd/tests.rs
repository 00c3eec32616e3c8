//! Every back end against plain arithmetic.
