# frozen_string_literal: true

# Run once for each project by the builder, in the project's root. It does what Bundler would otherwise do again
# for every test.
#
#   ruby prepare.rb FOLDER REPOSITORY
require "fileutils"
require_relative "support/resolution"

$VERBOSE = nil
folder, repository = ARGV
FileUtils.mkdir_p(folder)
resolution = XRepoTest::Resolution.new(Dir.pwd, repository)
File.binwrite(File.join(folder, "project"), Marshal.dump(resolution.to_h))
versions = [["ruby", RUBY_VERSION], *resolution.libraries]
File.write(File.join(folder, "versions"), versions.map { |each| "#{each.join(" ")}\n" }.join)
exit!(true)
