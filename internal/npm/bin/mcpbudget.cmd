@echo off
rem What a project's wrapped entries run on Windows.
for %%p in (win32-x64 win32-arm64) do if exist "%~dp0..\..\mcpbudget-%%p\bin\mcpbudget.exe" goto %%p
echo mcpbudget: the package that holds the binary for Windows is not installed 1>&2
exit /b 2
:win32-x64
"%~dp0..\..\mcpbudget-win32-x64\bin\mcpbudget.exe" %*
exit /b
:win32-arm64
"%~dp0..\..\mcpbudget-win32-arm64\bin\mcpbudget.exe" %*
