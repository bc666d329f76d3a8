import { execFileSync, spawn } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { describeWith } from '../support/requires.ts'
import { action, Flow, freePort, isAlive, until } from './support.ts'

const SSHD = '/usr/sbin/sshd'

describeWith('openssh-server', existsSync(SSHD), 'ssh', () => {
  let folder = ''
  let port = 0
  const file = (name) => join(folder, name)

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'sshd-'))
    port = await freePort()
    for (const name of ['host', 'user', 'other'])
      execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(name)])
    for (const name of ['host', 'other'])
      writeFileSync(file(`${name}.known`), `[127.0.0.1]:${port} ${readFileSync(file(`${name}.pub`))}`)
    execFileSync('ssh-keygen', ['-H', '-f', file('host.known')], { stdio: 'ignore' })
    // As root, sshd needs this folder, which its service would make.
    if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true })
    const settings = [
      `ListenAddress=127.0.0.1:${port}`,
      `AuthorizedKeysFile=${file('user.pub')}`,
      'StrictModes=no',
      'PidFile=none',
      'PasswordAuthentication=no',
    ]
    const server = spawn(SSHD, [
      '-D',
      '-e',
      '-f',
      '/dev/null',
      '-h',
      file('host'),
      ...settings.flatMap((one) => ['-o', one]),
    ])
    let log = ''
    server.stderr.on('data', (text) => (log += text))
    await until(() => log.includes('listening'))
    return () => {
      server.kill()
      rmSync(folder, { recursive: true })
    }
  })

  const remote = (command, more) =>
    new Flow(
      [
        action('there', 'ssh', {
          host: '127.0.0.1',
          port,
          username: userInfo().username,
          key_path: file('user'),
          known_hosts: file('host.known'),
          command,
          ...more,
        }),
      ],
      { v: 'str' },
    )

  test('a value is one word on the other machine too', async () => {
    const v = `a 'b' "c"\n$(echo ran) \\ *`
    const run = await remote(`printf '[%s]' {{ param:v }} "{{ param:v }}"; cat`).go({ parameters: { v } })
    expect(run.steps[0]).toMatchObject({ status: 'succeeded', output: `[${v}][${v}]` })
  })

  test.each([
    [() => ({}), 'exited with code 3: no luck'],
    [() => ({ known_hosts: file('other.known') }), 'is not the one in'],
    [() => ({ known_hosts: file('none') }), 'has no key for [127.0.0.1]'],
    [() => ({ key_path: file('other') }), 'authentication methods failed'],
  ])('failure %#', async (settings, message) => {
    expect((await remote('echo no luck >&2; exit 3', settings()).go()).error.message).toContain(message)
  })

  test('stopping the step stops the remote processes', async () => {
    const flow = remote('cd {{ param:v }}; sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait')
    const stop = new AbortController()
    const running = flow.go({ parameters: { v: flow.root }, signal: stop.signal })
    await until(() => flow.exists('pid'))
    stop.abort()
    expect((await running).status).toBe('cancelled')
    await until(() => !isAlive(flow.read('pid')))
  })
})
