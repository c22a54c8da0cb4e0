#!/usr/bin/env ruby
# frozen_string_literal: true

# install.rb FOLDER...: installs as much of each project's bundle as can be had into $GEM_HOME.
#
# Bundler resolves every group, even one that it is told not to install, so one missing gem stops them all. The project
# therefore gets a second Gemfile, which reads its own and leaves out what is missing, with a copy of its lock file.
require "bundler"
require "fileutils"
require "open3"

class Installation
  GEMFILE = "Gemfile.xrepotest"
  TEMPLATE = <<~RUBY
    %<base>s
    @ruby_version = nil
    %<added>p.each { |name, *versions| gem(name, *versions, require: false) }
    gone, self.dependencies = dependencies.partition { |each| %<left_out>p.include?(each.name) }
    unused = gone.map(&:source) - dependencies.map(&:source)
    [@sources.git_sources, @sources.path_sources, @sources.non_global_rubygems_sources].each do |sources|
      sources.reject! { |source| unused.include?(source) }
    end
  RUBY
  NOT_FOUND = /Could not find gem '([^ ']+)|bundle is locked to (\S+) /
  UNREACHABLE = /Could\ not\ (reach\ host|fetch\ specs|verify\ the\ SSL)|Authentication\ is\ required|Bad\ username
                 |Access\ token\ could\ not|Git\ error:/x
  ABSENT = "the registry has no version that fits"
  TELLING = Regexp.union(UNREACHABLE, /Could not find|is locked to|An error occurred|[Bb]ecause|requires [Rr]uby/)

  def initialize(folder)
    @folder = folder
    @added = []
    @missing = {}
    @options = []
  end

  def run
    dsl = read_gemfile
    wanted = dsl.dependencies
    @names = wanted.map(&:name)
    unless (log = failure_of(wanted)).nil?
      # A gem of the repository that cannot have all that it needs still gets the rest.
      needed = dsl.gemspecs.flat_map(&:runtime_dependencies).uniq(&:name).reject { |each| @names.include?(each.name) }
      @added = needed.map { |each| [each.name, *each.requirement.as_list] }
      added = needed.map { |each| Bundler::Dependency.new(each.name, each.requirement) }
      @names += added.map(&:name)
      absent = NOT_FOUND.match?(log) ? absent_among(added + wanted, dsl) : []
      absent.each { |each| @missing[each.name] = ABSENT }
      install_what_can_be_had(added + wanted - absent, (log if absent.empty?))
      demand_what_the_code_needs(dsl)
    end
    report
    return FileUtils.rm_f([GEMFILE, "#{GEMFILE}.lock"]) unless File.file?("Gemfile")

    point_bundler_here unless @missing.empty? || File.exist?(".bundle/config")
  end

  private

  # For `bundle exec` in a shell or an agent's workspace.
  def point_bundler_here
    FileUtils.mkdir_p(".bundle")
    File.write(".bundle/config", "---\nBUNDLE_GEMFILE: #{GEMFILE.dump}\n")
  end

  def install_packages(*names)
    system("install-packages", *names) || note("#{names.join(", ")} could not be installed")
  end

  def read_gemfile
    gemspecs = Dir["*.gemspec"].filter_map { |path| Gem::Specification.load(path) }
    only_gemspecs = ['source "https://rubygems.org"', *gemspecs.map { |spec| "gemspec name: #{spec.name.dump}" }]
    (File.file?("Gemfile") && evaluate('eval_gemfile "Gemfile"')) || evaluate(only_gemspecs.join("\n")) || exit
  end

  def evaluate(base)
    File.write(GEMFILE, @base = base)
    Bundler::Dsl.new.tap do |dsl|
      dsl.eval_gemfile(File.expand_path(GEMFILE))
      ruby = dsl.instance_variable_get(:@ruby_version)
      differs = ruby&.diff(Bundler::RubyVersion.system)
      note("the Gemfile asks for #{ruby}, but the tests run on #{RUBY_VERSION}") if differs
    end
  rescue Bundler::BundlerError, ScriptError, StandardError, SystemExit => e
    note("the gems of the Gemfile are missing, since it cannot be read: #{e.message.strip.lines.first}")
    File.delete(GEMFILE)
    nil
  end

  # Bundler names only the first gem that it cannot find, and each of its runs takes seconds.
  def absent_among(dependencies, dsl)
    registry = dsl.instance_variable_get(:@sources).global_rubygems_source
    asked = dependencies.select { |each| each.source.nil? && each.current_platform? }
    registry.local!
    registry.remote!
    registry.add_dependency_names(asked.map(&:name))
    asked.select { |each| registry.specs.search(each.name).none? { |spec| each.requirement === spec.version } }
  rescue Bundler::BundlerError
    []
  end

  def install_what_can_be_had(wanted, log)
    # Where two gems conflict, the earlier one stays.
    wanted = wanted.sort_by.with_index { |each, index| [rank(each), index] }
    @doubtful = []
    kept = add([], wanted, log)
    # A gem may have lacked only another that the Gemfile takes from git or a folder.
    @doubtful.dup.each { |each| kept = add(kept, [each]) } if kept.any?(&:source)
    kept.each { |each| @missing.delete(each.name) }
    failure_of(kept) unless @installed == kept
  end

  def rank(dependency) = %i[default test development].index { |group| dependency.groups.include?(group) } || 3

  # `kept`, and those of the candidates that install beside it.
  def add(kept, candidates, log = nil)
    return kept if candidates.empty?

    log ||= failure_of(kept + candidates)
    return kept + candidates unless log

    culprits = candidates.select { |each| named_in?(log, each) }
    # A conflict names the gems that it comes from. To halve the list would part gems that need each other.
    culprits = candidates.select { |each| log.match?(conflict_over(each)) }.last(1) if culprits.empty?
    if culprits.empty? && UNREACHABLE.match?(log) && !@unreachable
      @unreachable = reason_in(log)
      @options << "--local"
      return add(kept, candidates)
    elsif culprits.empty? && candidates.size > 1
      return candidates.each_slice((candidates.size + 1) / 2).reduce(kept) { |so_far, half| add(so_far, half) }
    end
    @doubtful.concat(culprits = candidates) if culprits.empty?
    culprits.each { |each| @missing[each.name] = @unreachable || reason_in(log) }
    add(kept, candidates - culprits)
  end

  def conflict_over(dependency) = /Gemfile\S*\s+depends\s+on\s+#{Regexp.escape(dependency.name)}[\s,]/

  def named_in?(log, dependency)
    return log.scan(NOT_FOUND).flatten.include?(dependency.name) unless UNREACHABLE.match?(log)

    case (source = dependency.source)
    when Bundler::Source::Git then log.include?(source.uri)
    when Bundler::Source::Rubygems then source.remotes.any? { |remote| log.include?(remote.host.to_s) }
    end
  end

  def reason_in(log)
    paragraphs = log.split(/\n\s*\n/)
    paragraph = paragraphs.reverse.find { |each| TELLING.match?(each) } || paragraphs.last.to_s
    lines = paragraph.lines.drop_while { |line| TELLING.match?(paragraph) && !TELLING.match?(line) }
    lines.join.split.join(" ")[0, 200]
  end

  # Bundler's output if it cannot install these, and else nil.
  def failure_of(dependencies)
    File.write(GEMFILE, format(TEMPLATE, base: @base, added: @added, left_out: @names - dependencies.map(&:name)))
    FileUtils.rm_f("#{GEMFILE}.lock")
    FileUtils.cp("Gemfile.lock", "#{GEMFILE}.lock") if File.file?("Gemfile.lock")
    log, succeeded = bundle_install
    @installed = succeeded && dependencies
    return if succeeded
    return log if @has_compiler || !log.include?("native extension")

    @has_compiler = true
    install_packages("build-essential", "ruby-dev", "pkg-config", "libyaml-dev")
    failure_of(dependencies)
  end

  def bundle_install
    Open3.popen2e("bundle", "install", *@options) do |input, output, process|
      input.close
      [output.each_line.map { |line| line.scrub.tap { print line } }.join, process.value.success?]
    end
  end

  # With several gems in one repository, the tasks of those that have what they need can still run.
  def demand_what_the_code_needs(dsl)
    needs = dsl.gemspecs.map(&:runtime_dependencies)
    needs = [dsl.dependencies.select { |each| each.groups == [:default] }] if needs.empty?
    lacking = needs.map { |gems| gems.map(&:name).find { |name| @missing.key?(name) && !in_image?(name) } }
    abort "The code needs the gem #{lacking.first}: #{@missing[lacking.first]}" if lacking.all?
  end

  def in_image?(name) = Gem::Specification.find_all_by_name(name).any?

  def report
    by_reason = @missing.keys.group_by { |name| @missing[name][NOT_FOUND, 1] == name ? ABSENT : @missing[name] }
    by_reason.each { |reason, names| note("going on without #{names.join(", ")}: #{reason}") }
  end

  def note(text) = puts("xrepotest: #{"in #{@folder}, " unless @folder == "."}#{text}")
end

$stdout.sync = true
ENV.update("BUNDLE_SSL_CA_CERT" => ENV["SSL_CERT_FILE"], "BUNDLE_SILENCE_ROOT_WARNING" => "1",
           "BUNDLE_IGNORE_FUNDING_REQUESTS" => "1")
failed = ARGV.reject do |folder|
  # Bundler remembers the first project that it sees.
  installing = fork do
    Dir.chdir(folder)
    ENV["BUNDLE_GEMFILE"] = File.expand_path(Installation::GEMFILE)
    Installation.new(folder).run
  end
  Process.wait2(installing).last.success?
end
# The tasks of the other projects can still run.
exit(false) if failed == ARGV
failed.each { |folder| puts "xrepotest: going on without the gems that the code in #{folder} needs" }
