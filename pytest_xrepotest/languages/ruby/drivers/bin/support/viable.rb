# frozen_string_literal: true

module XRepoTest
  # Reports which versions of the focal method compile. It runs none of them.
  class Viable
    def initialize(channel, request)
      @channel = channel
      @request = request
    end

    def run
      $VERBOSE = nil
      file = File.binread(@request["focal"])
      head, tail = file.byteslice(0, @request.number("head")), file.byteslice(file.bytesize - @request.number("tail")..)
      # The method alone is much quicker to compile than its file, where it can stand alone.
      head = tail = "" if compiles?(file.byteslice(head.bytesize...file.bytesize - tail.bytesize))
      versions = Array.new(@request.number("count")) { |index| head + @request[index.to_s].b + tail }
      @channel.report(viable: versions.each_index.select { |index| compiles?(versions[index]) })
      exit!(true)
    end

    private

    def compiles?(source)
      RubyVM::InstructionSequence.compile(source.force_encoding(Encoding::UTF_8))
    rescue SyntaxError
      false
    end
  end
end
