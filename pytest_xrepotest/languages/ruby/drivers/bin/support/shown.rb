# frozen_string_literal: true

module XRepoTest
  # Loads the real code of the files that show a test another text. RUBYOPT brings it to the processes that a test starts.
  module Shown
    READ = IO.method(:read)
    PLACES = READ.call(ENV.fetch("XREPOTEST_SHOWN")).split("\0").each_slice(2).to_h

    def load_iseq(path)
      return (super if defined?(super)) unless (place = PLACES[path])

      compile(READ.call(place, mode: "r:UTF-8"), path, path)
    end
  end
end

RubyVM::InstructionSequence.singleton_class.prepend(XRepoTest::Shown)
