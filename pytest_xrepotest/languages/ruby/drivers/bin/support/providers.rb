# frozen_string_literal: true

module XRepoTest
  # Finds the files that may define what a file misses, as the author of a test would look for them.
  class Providers
    MOST = 5
    EVALUATES_A_FILE = /eval\b.*\b(bin)?read\b|\b(bin)?read\b.*\n?.*eval\b/

    def initialize(own_folders, other_folders)
      @own_folders = own_folders
      @other_folders = other_folders
    end

    # The likeliest first.
    def of(name)
      own_of(name) + named_after(name) + declaring(name, @other_folders).first(MOST)
    end

    def own_of(name) = declaring(name, @own_folders).first(MOST)

    # Whether the library reads files in with `eval`, which can give them names that `require` would not.
    def evaluates? = files_in(@own_folders).any? { |file| EVALUATES_A_FILE.match?(File.binread(file)) }

    private

    def named_after(name)
      features = [name.to_s.gsub(/(?<=[a-z\d])(?=[A-Z])/, "_").downcase, name.to_s.downcase].uniq
      @other_folders.product(features, %w[.rb .so]).map { |folder, *file| File.join(folder, file.join) }
                    .select { |file| File.file?(file) }
    end

    def declaring(name, folders)
      word = Regexp.escape(name.to_s).b
      pattern = /^\s*((class|module) +([\w:]*::)?#{word}(?![\w:])|#{word} *=[^=]|def +(self\.)?#{word}(?![\w?!=]))/n
      found = files_in(folders).select { |file| pattern.match?(File.binread(file)) }
      found.sort_by { |file| [file.count("/"), file] }
    end

    def files_in(folders)
      files = folders.flat_map { |folder| Dir.glob("**/*.rb", base: folder).map { |name| File.join(folder, name) } }
      files.uniq.select { |file| File.file?(file) && File.readable?(file) }
    end
  end
end
