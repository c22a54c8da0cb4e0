# frozen_string_literal: true

# Run once for each project by the builder, in the project's root. It does what Bundler and the
# compiler would otherwise do again for every test.
#
#   ruby prepare.rb FOLDER REPOSITORY
require "fileutils"
require_relative "support/resolution"

module XRepoTest
  # Compiled instruction sequences in one file, and where each lies in it.
  class Precompiler
    TOP_LEVEL_REQUIRE = /^require[ (]+["']([^"'#]+)["']/
    # What RSpec and the drivers load from inside methods.
    LOADED_LATE = %w[erb optparse pathname monitor rbconfig set shellwords stringio pp ripper].freeze

    def initialize(archive)
      @archive = archive
      @index = {}
    end

    def index_of(folders)
      LOADED_LATE.each { |feature| add_feature(feature) }
      folders.each { |folder| Dir.glob("**/*.rb", base: folder) { |name| add(File.join(folder, name)) } }
      @index.compact
    end

    private

    def add_feature(feature)
      kind, path = $LOAD_PATH.resolve_feature_path(feature)
      add(path) if kind == :rb && !feature.start_with?("rubygems", "bundler", "rake")
    end

    def add(path)
      return if @index.key?(path)

      @index[path] = nil
      binary = RubyVM::InstructionSequence.compile_file(path).to_binary
      status = File.stat(path)
      @index[path] = [status.size, status.mtime.to_f, @archive.pos, @archive.write(binary)]
      File.binread(path).scan(TOP_LEVEL_REQUIRE) { |(feature)| add_feature(feature) }
    rescue ScriptError, StandardError
      # Whoever requires the file gets the error.
    end
  end
end

$VERBOSE = nil
folder, repository = ARGV
FileUtils.mkdir_p(folder)
resolution = XRepoTest::Resolution.new(Dir.pwd, repository)
project = resolution.to_h
$LOAD_PATH.unshift(*project[:load_path])
project[:compiled] = File.open(File.join(folder, "compiled"), "wb") do |archive|
  XRepoTest::Precompiler.new(archive).index_of(resolution.folders_worth_compiling)
end
File.binwrite(File.join(folder, "project"), Marshal.dump(project))
versions = [["ruby", RUBY_VERSION], *resolution.libraries]
File.write(File.join(folder, "versions"), versions.map { |each| "#{each.join(" ")}\n" }.join)
