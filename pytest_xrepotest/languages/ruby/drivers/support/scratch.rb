# frozen_string_literal: true

module XRepoTest
  # The folders to which a test can add files. Looking for new ones is far cheaper than tidying after each run.
  class Scratch
    NOT_WRITABLE = %w[.git vendor node_modules].freeze

    def initialize(repository)
      @folders = [ENV.fetch("TMPDIR", "/tmp"), "/dev/shm"].select { |folder| File.directory?(folder) }
      add_tree(repository)
      @command = ENV.fetch("XREPOTEST_TIDY")
      @sizes = sizes
    end

    def used? = sizes != @sizes

    def tidy
      system("sh", "-c", @command) if used?
    end

    private

    def add_tree(folder)
      @folders << folder
      (Dir.children(folder) - NOT_WRITABLE).each do |name|
        path = File.join(folder, name)
        add_tree(path) if File.lstat(path).directory?
      end
    end

    def sizes
      @folders.map do |folder|
        Dir.children(folder).size
      rescue SystemCallError
        nil
      end
    end
  end
end
