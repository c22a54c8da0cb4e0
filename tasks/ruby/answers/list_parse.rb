require "public_suffix"

RSpec.describe PublicSuffix::List, ".parse" do
  let(:text) do
    ["// countries", "  no  ", "", "*.ck", "!www.ck", "// ===BEGIN PRIVATE DOMAINS===", "// hosts", "blog.no"].join("\n")
  end

  def summary(list)
    list.each.map { |rule| [rule.rule, rule.private] }
  end

  it "reads rules, skips blanks and comments, and marks the private section" do
    expect(summary(described_class.parse(text))).to eq(
      [["no", false], ["*.ck", false], ["!www.ck", false], ["blog.no", true]]
    )
  end

  it "can stop before the private section" do
    expect(summary(described_class.parse(text, private_domains: false)).map(&:first)).to eq(%w[no *.ck !www.ck])
  end

  it "makes an empty list of no text" do
    expect(described_class.parse("").size).to eq(0)
  end
end
