compile_error!("an unrelated target is broken");
