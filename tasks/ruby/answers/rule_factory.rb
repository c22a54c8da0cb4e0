require "public_suffix"

RSpec.describe PublicSuffix::Rule, ".factory" do
  {
    "co.uk" => [PublicSuffix::Rule::Normal, "co.uk"],
    "*.ck" => [PublicSuffix::Rule::Wildcard, "ck"],
    "!www.ck" => [PublicSuffix::Rule::Exception, "www.ck"]
  }.each do |content, (kind, value)|
    it "makes a #{kind} of #{content}" do
      rule = described_class.factory(content)
      expect([rule.class, rule.value, rule.private]).to eq([kind, value, false])
    end
  end

  it "passes on that a rule is private" do
    expect(described_class.factory("blog.no", private: true).private).to be(true)
  end
end
