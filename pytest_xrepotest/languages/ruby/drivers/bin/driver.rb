# frozen_string_literal: true

# Does the job that the channel names, by itself or as the child of a fork server. `docs/drivers.md` has the lines.
#
#   ruby --disable-gems driver.rb PROJECT COMPILED REPOSITORY
require_relative "judge"
require_relative "support/channel"
require_relative "support/check"
require_relative "support/project"
require_relative "support/server"
require_relative "support/trials"
require_relative "support/viable"

module XRepoTest
  JOBS = { "judge" => Judge, "check" => Check, "viable" => Viable, "trials" => Trials }.freeze
  private_constant(*constants)

  # For the control spec.
  def self.helpers = Suite.helpers

  def self.drive(project, compiled, repository)
    Project.enter(project, compiled, repository)
    channel = Channel.new
    channel = Server.new(channel).serve if channel.user
    JOBS.fetch(channel.request["job"]).new(channel, channel.request).run
  end
end

XRepoTest.drive(*ARGV.slice!(0..))
