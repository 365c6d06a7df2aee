//! Inserts probe calls into class files.
