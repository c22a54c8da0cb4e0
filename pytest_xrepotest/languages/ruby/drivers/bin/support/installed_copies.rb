# frozen_string_literal: true

require_relative "kernel_calls"

module XRepoTest
  # Where the repository's gem is installed as well, as RSpec's own dependencies are, a test could compare a mutant with
  # that copy of the focal file. Linux's Landlock keeps this process and all that it starts from reading it.
  module InstalledCopies
    # To read a file, and to move one between folders, which any set of rules would otherwise forbid.
    READ = 1 << 2
    MOVE = 1 << 13
    O_PATH = 0o10000000
    PATH_BENEATH = 1

    class << self
      def hide(focal, settings, repository)
        names = settings[:own_path].select { focal.start_with?("#{_1}/") }.map { focal.delete_prefix(_1) }
        copies = settings[:twin_path].product(names).map(&:join).select { File.file?(_1) }.map { File.realpath(_1) }
        above = copies.flat_map { folders_above(_1) }.uniq
        # A rule holds for a folder as it is now, and the sandbox may make the repository's anew.
        forbid(copies, above) if copies.any? && KernelCalls::USABLE && !above.include?(File.dirname(repository))
      rescue SystemCallError
        # The kernel has no Landlock.
      end

      private

      def folders_above(path) = path == "/" ? [] : [File.dirname(path), *folders_above(File.dirname(path))]

      # Rules can only allow, so each neighbour on the way to a copy gets one.
      def forbid(copies, above)
        rules = IO.for_fd(KernelCalls.call(:landlock_create_ruleset, [READ | MOVE].pack("Q"), 8, 0), "r")
        (above.flat_map { |folder| Dir.children(folder).map { File.join(folder, _1) } } - above - copies).each do |path|
          allow(rules, path) unless File.symlink?(path)
        end
        KernelCalls.call(:prctl, KernelCalls::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        KernelCalls.call(:landlock_restrict_self, rules.fileno, 0)
      ensure
        rules&.close
      end

      def allow(rules, path)
        File.open(path, O_PATH) do |file|
          rule = [File.directory?(path) ? READ | MOVE : READ, file.fileno].pack("Ql")
          KernelCalls.call(:landlock_add_rule, rules.fileno, PATH_BENEATH, rule, 0)
        end
      end
    end
  end
end
