#!/usr/bin/env node
// Packs the npm tarballs: a launcher, and a package with the binary for each platform. None has an install script.
import { execFileSync, execSync } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const usage = `usage: node internal/npm/pack.mjs [--out FOLDER] [--binary FILE] VERSION [PLATFORM...]

It builds every platform, or those named (as in linux-x64), and writes the tarballs to dist/npm.
--binary packs that file for this machine's platform in place of building.`;

const goNames = { linux: 'linux', darwin: 'darwin', win32: 'windows', x64: 'amd64', arm64: 'arm64' };
const platforms = ['linux', 'darwin', 'win32'].flatMap((os) => [`${os}-x64`, `${os}-arm64`]);
const here = dirname(fileURLToPath(import.meta.url));
const top = join(here, '..', '..');

const { values: options, positionals: [version, ...named] } = parseArgs({
  allowPositionals: true,
  options: { out: { type: 'string', default: join(top, 'dist', 'npm') }, binary: { type: 'string' } },
});
if (!/^\d+\.\d+\.\d+/.test(version ?? '') || named.some((platform) => !platforms.includes(platform))) {
  console.error(usage);
  process.exit(2);
}

// pack makes one tarball. fill writes the package's own files into the folder that it is given.
function pack(manifest, fill) {
  const folder = mkdtempSync(join(tmpdir(), 'mcpbudget-npm-'));
  try {
    fill(folder);
    copyFileSync(join(top, 'LICENSE'), join(folder, 'LICENSE'));
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifest, version, license: 'MIT' }, null, 2) + '\n');
    // On Windows npm is a batch file, which only a shell can run.
    execSync('npm pack --loglevel error', { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] });
    const tarball = readdirSync(folder).find((name) => name.endsWith('.tgz'));
    mkdirSync(options.out, { recursive: true });
    copyFileSync(join(folder, tarball), join(options.out, tarball));
    console.log(resolve(options.out, tarball));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function build(os, cpu, output) {
  const flags = ['-trimpath', `-ldflags=-s -w -X mcpbudget/internal/launch.Version=${version}`];
  const env = { ...process.env, CGO_ENABLED: '0', GOOS: goNames[os], GOARCH: goNames[cpu] };
  execFileSync('go', ['build', ...flags, '-o', output, './cmd/mcpbudget'], { cwd: top, env, stdio: 'inherit' });
}

function packBinary(platform) {
  const [os, cpu] = platform.split('-');
  const file = os === 'win32' ? 'bin/mcpbudget.exe' : 'bin/mcpbudget';
  pack({
    name: `mcpbudget-${platform}`,
    description: `The mcpbudget binary for ${platform}`,
    os: [os],
    cpu: [cpu],
    preferUnplugged: true,
  }, (folder) => {
    const binary = join(folder, file);
    mkdirSync(dirname(binary));
    if (options.binary) copyFileSync(options.binary, binary);
    else build(os, cpu, binary);
    chmodSync(binary, 0o755);
  });
}

const wanted = options.binary ? [`${process.platform}-${process.arch}`] : named;
(wanted.length > 0 ? wanted : platforms).forEach(packBinary);
pack({
  name: 'mcpbudget',
  description: 'Measure what MCP servers cost, hold a budget in CI, and start servers only when they are called',
  keywords: ['mcp', 'tokens', 'claude-code', 'cursor'],
  bin: { mcpbudget: 'launcher.js' },
  engines: { node: '>=18' },
  optionalDependencies: Object.fromEntries(platforms.map((platform) => [`mcpbudget-${platform}`, version])),
}, (folder) => {
  copyFileSync(join(here, 'launcher.js'), join(folder, 'launcher.js'));
  cpSync(join(here, 'bin'), join(folder, 'bin'), { recursive: true });
  copyFileSync(join(top, 'README.md'), join(folder, 'README.md'));
});
