# The first process of an Apptainer container. Apptainer cannot make folders of a limited size, so this one does,
# in a user namespace of its own. It then runs the command that `job` describes, and reaps the container's orphans.
use strict;
use Config;
use Fcntl qw(:flock);

my ($host) = @ARGV;
my %NUMBERS = (
    'x86_64' => [272, 165],
    'aarch64|riscv64|loongarch64' => [97, 40],
    'powerpc64' => [282, 21],
    's390x' => [303, 21],
);
my ($family) = grep { $Config{archname} =~ /^(?:$_)/ } keys %NUMBERS or die "unknown system calls: $Config{archname}\n";
my ($UNSHARE, $MOUNT) = @{ $NUMBERS{$family} };
my ($NEW_USERS, $NEW_MOUNTS, $REMOUNT, $BIND) = (0x10000000, 0x20000, 32, 4096);
my %FLAGS = (ro => 1, nosuid => 2, nodev => 4, noexec => 8);

sub put {
    my ($path, $text) = @_;
    my $file;
    open $file, '>', $path and print $file $text and close $file or die "$path: $!\n";
}

sub mount {
    my ($source, $target, $type, $flags, $options) = @_;
    return syscall($MOUNT, $source, $target, $type, $flags, $options) == 0;
}

# The flags of each mount point. The kernel refuses a change that leaves one of them out.
sub mounts {
    open my $listing, '<', '/proc/self/mountinfo' or die "mountinfo: $!\n";
    return map {
        my ($place, $options) = (split ' ')[4, 5];
        my $flags = 0;
        $flags |= $FLAGS{$_} // 0 for split /,/, $options;
        ($place =~ s/\\([0-7]{3})/chr oct $1/ger, $flags);
    } <$listing>;
}

sub seal { mount(0, $_[0], 0, $REMOUNT | $BIND | $FLAGS{ro} | $_[1], 0) }

sub folder {
    my ($path) = @_;
    return if $path eq '' || -d $path;
    folder($path =~ s{/[^/]*\z}{}r);
    mkdir $path or die "$path: $!\n";
}

sub scratch {
    my ($target, $size) = @_;
    folder($target);
    mount('tmpfs', $target, 'tmpfs', $FLAGS{nosuid} | $FLAGS{nodev}, "mode=1777,size=$size") or die "$target: $!\n";
}

open my $job, '<', "$host/job" or die "the job: $!\n";
my ($id, $cwd, @steps) = split /\0/, do { local $/; <$job> }, -1;
my ($user, $group) = ($>, 0 + $));
syscall($UNSHARE, $NEW_USERS | $NEW_MOUNTS) == 0 or die "no user namespace can be made in the container: $!\n";
put('/proc/self/setgroups', 'deny');
put('/proc/self/uid_map', "$id $user 1");
put('/proc/self/gid_map', "$id $group 1");
# In a namespace of its own, a test could mount what it likes.
put('/proc/sys/user/max_user_namespaces', 0);
umask 022;

my %found = mounts();
for (grep { $_ ne $host && !m{^/(proc|dev/mqueue|dev/pts)\b} } keys %found) {
    seal($_, $found{$_}) or !-e or die "$_ cannot be made read-only: $!\n";
}
my @frames = ('/work', '/xrepotest');
scratch($_, 1 << 20) for @frames;
%ENV = ();
my %kept;
while ((my $step = shift @steps) ne 'run') {
    my ($target, $value) = splice @steps, 0, 2;
    if ($step eq 'set') {
        $ENV{$target} = $value;
    } elsif ($step eq 'scratch') {
        scratch($target, $value);
    } elsif ($step eq 'folder') {
        folder($target);
    } elsif ($step eq 'keep') {
        opendir $kept{$target}, "$host/$value" or die "$value: $!\n";
    } else {
        -d "$host/$value" ? folder($target) : -e $target || put($target, '');
        mount("$host/$value", $target, 0, $BIND, 0) or die "$target: $!\n";
        $step eq 'bind' or seal($target, $found{$host}) or die "$target: $!\n";
    }
}
seal($_, $FLAGS{nosuid} | $FLAGS{nodev}) or die "$_: $!\n" for @frames;
# That tells the harness that all is set up.
unlink "$host/job" or die "the job: $!\n";
open my $lifeline, '<', "$host/lifeline" or die "the lifeline: $!\n";
mount('tmpfs', $host, 'tmpfs', $FLAGS{ro}, 'mode=0') or die "$host: $!\n";

$0 = 'init';
my $command = fork // die "fork: $!\n";
if (!$command) {
    # When memory runs out, the kernel must pick this and not the harness.
    eval { put('/proc/self/oom_score_adj', 1000) };
    chdir $cwd or warn("cannot enter $cwd: $!\n"), exit 125;
    # It is not root, so this drops the namespace's capabilities.
    exec { $steps[0] } @steps or warn("$steps[0]: $!\n"), exit 127;
}
# The harness holds the lock for as long as it lives.
$SIG{ALRM} = sub { flock $lifeline, LOCK_SH | LOCK_NB and exit 137; alarm 1 };
$SIG{TERM} = sub { kill KILL => -1 };
alarm 1;
1 until wait == $command;
my $status = $? & 127 ? 128 + ($? & 127) : $? >> 8;
kill KILL => -1;
1 until wait < 0;
for my $folder (keys %kept) {
    opendir my $listing, $folder or next;
    (grep { !/\A\.\.?\z/ } readdir $listing) or next;
    chdir $kept{$folder} and open STDERR, '>', '/dev/null' or die "$folder: $!\n";
    system '/bin/cp', '-dR', '--preserve=timestamps', "$folder/.", '.';
}
exit $status;
