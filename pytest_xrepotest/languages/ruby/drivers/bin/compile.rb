# frozen_string_literal: true

# Run by the builder for a project that is in steady use. It compiles what each run would otherwise parse again.
#
#   ruby --disable-gems compile.rb PROJECT COMPILED REPOSITORY [served]
require_relative "support/compiled"

module XRepoTest
  class Precompiler
    TOP_LEVEL_REQUIRE = /^require[ (]+["']([^"'#]+)["']/
    # What RSpec and the drivers load at their start, and what RSpec loads to describe a failure.
    AT_START = %w[erb optparse pathname monitor rbconfig set shellwords].freeze
    ON_FAILURE = %w[
      pp ripper diff/lcs diff/lcs/hunk rspec/support/differ rspec/support/hunk_generator rspec/support/source
    ].freeze

    def initialize(compiled)
      @compiled = compiled
      @seen = {}
    end

    def add_folder(folder) = Dir.glob("**/*.rb", base: folder) { |name| add(File.join(folder, name)) }

    def add_feature(feature)
      kind, path = $LOAD_PATH.resolve_feature_path(feature)
      add(path) if kind == :rb && !feature.start_with?("rubygems", "bundler", "rake")
    end

    private

    def add(path)
      # The copy of a link would outlive that of its target.
      return if @seen.key?(path) || File.symlink?(path)

      @seen[path] = true
      @compiled.add(path)
      File.binread(path).scan(TOP_LEVEL_REQUIRE) { |(feature)| add_feature(feature) }
    rescue ScriptError, StandardError
      # Whoever requires the file gets the error.
    end
  end

  $VERBOSE = nil
  project, compiled, repository, served = ARGV
  settings = Marshal.load(File.binread(File.join(project, "project")))
  $LOAD_PATH.unshift(*settings[:load_path])
  compiler = Precompiler.new(Compiled.new(compiled, repository))
  (Precompiler::ON_FAILURE + (served ? [] : Precompiler::AT_START)).each { |feature| compiler.add_feature(feature) }
  (settings[:library_path] + (served ? [] : settings[:rspec_path])).each { |folder| compiler.add_folder(folder) }
end
