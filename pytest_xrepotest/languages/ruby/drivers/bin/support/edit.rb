# frozen_string_literal: true

module XRepoTest
  # One mutant: the bytes from `start` to `finish` of the focal file give way to `text`.
  Edit = Struct.new(:id, :start, :finish, :text) do
    def self.read(path)
      File.foreach(path).map do |line|
        id, start, finish, hexadecimal = line.split
        new(id, Integer(start), Integer(finish), [hexadecimal || ""].pack("H*"))
      end
    end

    # `source` is the part of the file that begins at the byte `offset`.
    def apply(source, offset = 0)
      (source.byteslice(0, start - offset) + text + source.byteslice(finish - offset..)).force_encoding(Encoding::UTF_8)
    end
  end
end
