# frozen_string_literal: true

require "tmpdir"

module XRepoTest
  # Which gems a project gets: its bundle where that is installed, else the best that this machine has.
  # Nothing is downloaded, and no lock file is written.
  class Resolution
    RSPEC = %w[rspec rspec-core rspec-expectations rspec-mocks rspec-support].freeze
    # The drivers need what RSpec has reported since this version.
    OLDEST_RSPEC = Gem::Version.new("3.6")
    # The first is the installer's, which leaves out the gems that could not be had.
    GEMFILES = %w[Gemfile.xrepotest Gemfile].freeze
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
      add_rspec
    end

    def to_h
      {
        load_path: load_path,
        own_path: folders(@own_folders),
        library_path: folders(@own_folders + @specs.values.select { |spec| own?(spec) }.flat_map(&:full_require_paths)),
        rspec_path: folders(@specs.values_at(*RSPEC).compact.flat_map(&:full_require_paths)),
        twin_path: twin_path,
        gems: @specs.values.map { |spec| [spec.name, spec.version.to_s, spec.full_gem_path] },
        environment: environment,
        bundles_rspec: @bundles_rspec,
        preloaded: @preloaded || [],
        # Outside a bundle, a test may require any installed gem.
        spare_path: @bundled ? [] : installed_folders,
        autorequire: @autorequire || [],
        entry_features: entry_features
      }
    end

    # RSpec, and the gems that the project names for its development and its tests.
    def libraries
      named = (@for_tests || []) + @own.flat_map(&:development_dependencies).map(&:name)
      others = @specs.values_at(*named.uniq - RSPEC).compact.reject { |spec| own?(spec) }
      [["rspec", @specs["rspec-core"].version], *others.map { |spec| [spec.name, spec.version] }]
    end

    private

    def load_path = folders(@own_folders + @specs.values.flat_map(&:full_require_paths))

    # Where the repository's own gems are installed as well. Debian and Ruby itself keep some gems' files together.
    def twin_path
      twins = @own.flat_map { |spec| Gem::Specification.find_all_by_name(spec.name) }.reject { |spec| own?(spec) }
      shared = twins.any? ? RbConfig::CONFIG.values_at("rubylibdir", "vendordir").compact : []
      folders(twins.flat_map(&:full_require_paths) + shared)
    end

    # What a process that a test starts needs to find the same gems.
    def environment
      homes = folders(vendored_homes + Gem.path)
      own = { "GEM_PATH" => homes.join(File::PATH_SEPARATOR) }
      return own unless @bundled

      own.merge(ENV.slice("BUNDLE_GEMFILE", "BUNDLE_PATH"),
                "RUBYLIB" => [*load_path, *ENV.fetch("RUBYLIB", nil)].join(File::PATH_SEPARATOR))
    end

    def add_bundle
      return false unless (gemfile = GEMFILES.find { |name| File.file?(name) })

      ENV["BUNDLE_GEMFILE"] = File.join(@root, gemfile)
      ENV["BUNDLE_PATH"] ||= "vendor/bundle" unless vendored_homes.empty?
      bundle, @autorequire, @for_tests, @preloaded = in_child { read_bundle }
      bundle&.each { |spec| @specs[spec.name] = spec }
    end

    def read_bundle
      require "bundler"
      loaded = $LOADED_FEATURES.dup
      dependencies = Bundler.definition.dependencies.select(&:should_include?)
      # A gemspec loads the library's version, which its other files then take for granted.
      preloaded = ($LOADED_FEATURES - loaded).select { |file| in_repository?(file) }
      specs = outside_stdlib(Bundler.definition.requested_specs.to_a).reject { |spec| spec.name == "bundler" }
      # Beside a gemspec, all that a Gemfile names is for the gem's developers.
      for_tests = dependencies.select { |each| each.groups.include?(:test) || Dir["*.gemspec"].any? }
      [specs.map { |spec| plain(spec) }, dependencies.map { |each| [each.groups, features_of(each, specs)] },
       for_tests.sort_by { |each| each.groups.include?(:test) ? 0 : 1 }.map(&:name), preloaded]
    end

    def add_rspec
      core = @specs["rspec-core"]
      @specs = @specs.except(*RSPEC) if core && !own?(core) && Gem::Version.new(core.version.to_s) < OLDEST_RSPEC
      complete = RSPEC.drop(1).all? { |name| @specs.key?(name) }
      @bundles_rspec = @bundled && complete
      add_installed(Gem::Dependency.new("rspec", ">= #{OLDEST_RSPEC}")) unless complete
      abort "RSpec is not installed" unless @specs.key?("rspec-core")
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
      @own.flat_map(&:dependencies).partition(&:runtime?).flatten.each { |dependency| add_installed(dependency) }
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

    def own?(spec) = in_repository?("#{spec.full_gem_path}/")

    def in_repository?(path) = path.start_with?("#{@repository}/") && !path.include?("/vendor/")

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
