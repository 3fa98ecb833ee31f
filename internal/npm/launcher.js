#!/usr/bin/env node
// The `mcpbudget` command of the npm package. It runs the binary that is in this platform's package.
// Wrapped entries never come through here: migrate writes the path of a binary into them.
'use strict';
const { spawn } = require('node:child_process');

const platform = `${process.platform}-${process.arch}`;
const file = process.platform === 'win32' ? 'mcpbudget.exe' : 'mcpbudget';

function fail(problem) {
  console.error(`mcpbudget: ${problem}`);
  process.exit(2);
}

function findBinary() {
  const name = `mcpbudget-${platform}`;
  try {
    return require.resolve(`${name}/bin/${file}`);
  } catch {
    return fail(name in require('./package.json').optionalDependencies
      ? `the package ${name}, which holds the binary, is not installed. Install it beside mcpbudget, and do not omit optional dependencies.`
      : `there is no binary for ${platform}. Build one with Go.`);
  }
}

const binary = findBinary();
const args = process.argv.slice(2);
// Where Node can hand its process over, none stays behind, even for an entry that was written by hand.
if (process.execve && process.platform !== 'win32') process.execve(binary, [binary, ...args], process.env);

const child = spawn(binary, args, { stdio: 'inherit' });
const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
// Windows sends Ctrl-C to the binary itself, and kill() there would end it with no time to stop its servers.
const passOn = (signal) => process.platform === 'win32' || child.kill(signal);
signals.forEach((signal) => process.on(signal, passOn));
child.on('error', (error) => fail(`cannot run the binary: ${error.message}`));
child.on('exit', (status, signal) => {
  signals.forEach((name) => process.off(name, passOn));
  process.exitCode = status ?? 2;
  if (signal) process.kill(process.pid, signal);
});
