# frozen_string_literal: true

module XRepoTest
  # Compiled copies of Ruby files. Each has a file of its own, so that the focal file's can be taken away.
  class Compiled
    # Tests often stub File, and a stub must not see our calls.
    READ = IO.method(:binread)
    EXISTS = File.method(:file?)

    def initialize(folder, repository)
      @folder = folder
      @repository = "#{File.realpath(repository)}/"
    end

    def [](path, status)
      return unless EXISTS.call(copy = place_of(path))

      binary = READ.call(copy)
      RubyVM::InstructionSequence.load_from_binary(binary) if binary.end_with?(stamp(status))
    end

    def add(path)
      binary = RubyVM::InstructionSequence.compile_file(path).to_binary
      make_folder(File.dirname(copy = place_of(path)))
      File.binwrite(copy, binary + stamp(File.stat(path)))
    end

    private

    def place_of(path)
      path.start_with?(@repository) ? "#{@folder}/own/#{path.delete_prefix(@repository)}c" : "#{@folder}/other#{path}c"
    end

    def stamp(status) = [status.size, status.mtime.to_i, status.mtime.nsec].pack("q3")

    def make_folder(path)
      return if File.directory?(path)

      make_folder(File.dirname(path))
      Dir.mkdir(path)
    end
  end
end
