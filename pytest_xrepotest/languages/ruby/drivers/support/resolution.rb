# frozen_string_literal: true

require "tmpdir"

module XRepoTest
  # Which gems a project gets: its bundle where that is installed, else the best that this machine has.
  # Nothing is downloaded, and no lock file is written.
  class Resolution
    RSPEC = %w[rspec rspec-core rspec-expectations rspec-mocks rspec-support].freeze
    # As much of a gem's specification as can leave the process that Bundler ran in.
    Plain = Struct.new(:name, :version, :full_gem_path, :full_require_paths)

    def initialize(root, repository)
      @root = root
      @repository = File.realpath(repository)
      @specs = {}
      @own_folders = [File.join(root, "lib")]
      with_git do
        @bundled = add_bundle
        add_gemspecs
      end
      add_installed_gems unless @bundled
      add_installed(Gem::Dependency.new("rspec")) unless RSPEC.drop(1).all? { |name| @specs.key?(name) }
      abort "RSpec is not installed" unless @specs.key?("rspec-core")
    end

    def to_h
      {
        load_path: folders(@own_folders + @specs.values.flat_map(&:full_require_paths)),
        gems: @specs.values.map { |spec| [spec.name, spec.version.to_s, spec.full_gem_path] },
        gem_path: Gem.path,
        # Outside a bundle, a test may require any installed gem.
        spare_path: @bundled ? [] : installed_folders,
        autorequire: @autorequire || [],
        entry_features: entry_features
      }
    end

    def folders_worth_compiling
      own = @specs.values.select { |spec| own?(spec) }
      folders(@own_folders + (own + @specs.values_at(*RSPEC, "diff-lcs").compact).flat_map(&:full_require_paths))
    end

    private

    def add_bundle
      return false unless File.file?("Gemfile")

      ENV["BUNDLE_GEMFILE"] = File.join(@root, "Gemfile")
      ENV["BUNDLE_PATH"] ||= "vendor/bundle" unless vendored_homes.empty?
      bundle, @autorequire = in_child do
        require "bundler"
        specs = outside_stdlib(Bundler.definition.requested_specs.to_a).reject { |spec| spec.name == "bundler" }
        dependencies = Bundler.definition.dependencies.select(&:should_include?)
        [specs.map { |spec| plain(spec) }, dependencies.map { |each| [each.groups, features_of(each, specs)] }]
      end
      bundle&.each { |spec| @specs[spec.name] = spec }
    end

    # What `Bundler.require` loads for a line of the Gemfile.
    def features_of(dependency, specs)
      name = dependency.name
      return dependency.autorequire.map { |feature| feature == true ? name : feature } if dependency.autorequire

      paths = specs.flat_map(&:full_require_paths) + $LOAD_PATH
      [name, name.tr("-", "/")].select { |feature| paths.any? { |path| File.file?("#{path}/#{feature}.rb") } }.first(1)
    end

    # The repository's own gems come first, whatever version of them is installed.
    def add_gemspecs
      files = Dir.glob("{,*/,*/*/}*.gemspec").grep_v(%r{\A(vendor|spec|test|node_modules)/})
      files = files.reject { |file| file.include?("/") } if @bundled
      @own = files.filter_map do |file|
        home = File.dirname(File.expand_path(file))
        spec = Dir.chdir(home) { Gem::Specification.load(File.basename(file)) }
        @own_folders.concat((spec&.raw_require_paths || ["lib"]).map { |path| File.expand_path(path, home) })
        @specs[spec.name] ||= Plain.new(spec.name, spec.version.to_s, home, []) if spec
        spec
      end
    end

    def add_installed_gems
      Gem.paths = { "GEM_HOME" => Gem.dir, "GEM_PATH" => (vendored_homes + Gem.path).join(File::PATH_SEPARATOR) }
      @own.flat_map(&:runtime_dependencies).each { |dependency| add_installed(dependency) }
    end

    def add_installed(dependency)
      return if @specs.key?(dependency.name)

      spec = dependency.matching_specs(true).max_by(&:version)
      return if spec.nil? || spec.default_gem?

      @specs[spec.name] = spec
      spec.runtime_dependencies.each { |needed| add_installed(needed) }
    end

    # What one requires to get the whole library.
    def entry_features
      names = @own.select { |spec| @specs[spec.name].full_gem_path == @root }.map(&:name)
      names = [File.basename(@root)] if names.empty?
      candidates = names.flat_map { |name| [name, name.tr("-", "/"), name.tr("-", "_")] }.uniq
      candidates.select { |name| @own_folders.any? { |folder| File.file?(File.join(folder, "#{name}.rb")) } }
    end

    def plain(spec) = Plain.new(spec.name, spec.version.to_s, spec.full_gem_path, spec.full_require_paths)

    def own?(spec) = "#{spec.full_gem_path}/".start_with?("#{@repository}/") && !spec.full_gem_path.include?("/vendor/")

    def installed_folders = folders(outside_stdlib(Gem::Specification.latest_specs).flat_map(&:full_require_paths))

    def outside_stdlib(specs) = specs.reject(&:default_gem?)

    def folders(paths) = paths.select { |path| File.directory?(path) }.map { |path| File.realpath(path) }.uniq

    def vendored_homes = Dir.glob("vendor/bundle/ruby/*").map { |home| File.expand_path(home) }

    # Bundler rewires RubyGems for good, and leaves it that way when it fails.
    def in_child
      reader, writer = IO.pipe(binmode: true)
      child = fork do
        writer.write(Marshal.dump(yield))
      rescue ScriptError, StandardError, SystemExit => e
        warn "The bundle is not usable: #{e.message}"
      ensure
        exit!
      end
      writer.close
      result = reader.read
      Process.wait(child)
      Marshal.load(result) unless result.empty?
    end

    # Many gemspecs list their files with git. Where there is none, an empty list will do.
    def with_git
      Dir.mktmpdir do |folder|
        File.write(File.join(folder, "git"), "#!/bin/sh\n", perm: 0o755)
        ENV["PATH"] += "#{File::PATH_SEPARATOR}#{folder}"
        yield
      end
    end
  end
end
