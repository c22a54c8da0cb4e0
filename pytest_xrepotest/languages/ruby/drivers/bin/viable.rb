# frozen_string_literal: true

# Prints the ids of the mutants that compile. It runs none of them.
#
#   ruby --disable-gems viable.rb EDITS FOCAL_FILE FIRST_BYTE END_BYTE
require_relative "support/edit"

def compiles?(source)
  RubyVM::InstructionSequence.compile(source)
rescue SyntaxError
  false
end

$VERBOSE = nil
edits, path, first_byte, end_byte = ARGV
file = File.binread(path)
definition = file.byteslice(Integer(first_byte)...Integer(end_byte))
# The method alone is much quicker to compile than its file, where it can stand alone.
stands_alone = compiles?(definition.dup.force_encoding(Encoding::UTF_8))
source, offset = stands_alone ? [definition, Integer(first_byte)] : [file, 0]
XRepoTest::Edit.read(edits).each { |edit| puts edit.id if compiles?(edit.apply(source, offset)) }
