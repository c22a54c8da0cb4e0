# The files that a driver made before it ran any test, so that each test can start from them.
package Snapshot;

use Fcntl qw(:mode);

sub take {
    return [map { record($_) } Checkout::changed_paths(), Scratch::folders()];
}

sub record {
    my ($path) = @_;
    my ($mode, $owner, $times) = Kernel::describe($path) or return { path => $path };
    my @below = S_ISDIR($mode) && $owner != $Settings::builder ? map { record($_) } Files::entries($path) : ();
    return @below if $owner != $Settings::runner;
    my $content = S_ISLNK($mode) ? readlink $path : S_ISREG($mode) ? Files::content($path) : undef;
    return ({ path => $path, mode => $mode, times => $times, content => $content }, @below);
}

sub put_back {
    my ($entries) = @_;
    for my $entry (@$entries) {
        my ($path, $mode, $content) = @$entry{qw(path mode content)};
        next if $mode && S_ISDIR($mode) && Files::is_folder($path);
        Files::remove($path);
        next unless $mode;
        if (S_ISDIR($mode)) {
            mkdir $path or die "$path: $!\n";
        } elsif (S_ISLNK($mode)) {
            Files::make_link($path, $content, $Settings::runner);
        } elsif (S_ISREG($mode)) {
            Files::put($path, $content);
        } else {
            Kernel::make_node($path, $mode);
        }
    }
    Files::set_facts($_->{path}, $_->{mode}, $Settings::runner, $_->{times}) for grep { $_->{mode} } @$entries;
}
