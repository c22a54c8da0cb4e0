"""Real Slurm and OpenSSH servers on loopback, each with its own settings and keys."""

import getpass
import os
import secrets
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.project import free_port, wait_until

_SLURM = """
ClusterName=loopback
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs={cores}
PartitionName=all Nodes=ALL Default=YES State=UP
"""


@contextmanager
def _running(*command, env=None):
    with subprocess.Popen(command, env=env) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def slurm():
    """Gives the variables that lead Slurm's commands to it."""
    with tempfile.TemporaryDirectory() as name, ExitStack() as opened:
        (folder := Path(name)).chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))
        places = {"host": socket.gethostname().partition(".")[0], "ports": (free_port(), free_port())}
        text = _SLURM.format(**places, user=getpass.getuser(), folder=folder, cores=os.cpu_count())
        (folder / "slurm.conf").write_text(text)
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        opened.enter_context(_running("munged", "--foreground", f"--socket={folder}/munge.socket", *files))
        wait_until((folder / "munge.socket").exists, "munged listens")
        own = {"SLURM_CONF": str(folder / "slurm.conf")}
        env = {"PATH": os.environ["PATH"], **own}
        opened.enter_context(_running("slurmctld", "-D", env=env))
        opened.enter_context(_running("slurmd", "-D", env=env))
        wait_until(
            lambda: b"idle\n" in subprocess.run(["sinfo", "-ho%T"], env=env, capture_output=True).stdout, "it is up"
        )
        yield own


@contextmanager
def sshd(folder, program):
    """Gives a file of settings, with which `ssh` reaches it as the host `node`."""
    for name in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    port = free_port()
    server = [f"ListenAddress 127.0.0.1:{port}", f"HostKey {folder}/host", f"AuthorizedKeysFile {folder}/client.pub"]
    server += [f"PidFile {folder}/sshd.pid", "StrictModes no", "PasswordAuthentication no", "UsePAM yes"]
    (folder / "sshd_config").write_text("\n".join(server))
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    client = ["Host node", "HostName 127.0.0.1", f"Port {port}", f"IdentityFile {folder}/client", "BatchMode yes"]
    (folder / "ssh_config").write_text("\n".join([*client, f"UserKnownHostsFile {folder}/known"]))
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with _running(program, "-D", "-e", "-f", folder / "sshd_config"):
        wait_until((folder / "sshd.pid").exists, "sshd listens")
        yield folder / "ssh_config"
