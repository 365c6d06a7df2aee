-- Runs each line of standard input as Lua, with the functions below, and prints its value as JSON.

-- What the editor would show in its message area.
messages = {}
vim.lsp.handlers['window/showMessage'] = function(_, shown) table.insert(messages, shown.message) end

-- The start of the item that the user picks from each menu in turn, and the menus' prompts.
picks, prompts = {}, {}
vim.ui.select = function(items, options, done)
  local wanted = table.remove(picks, 1)
  table.insert(prompts, options.prompt)
  done(vim.iter(items):find(function(item) return vim.startswith(options.format_item(item), wanted) end))
end

function await(get)
  local value
  local function has_come()
    value = get()
    return value and value ~= '' and not vim.deep_equal(value, {})
  end
  assert(vim.wait(50000, has_come, 20), 'timed out; messages: ' .. vim.inspect(messages))
  return value
end

function told(text)
  return await(function() return vim.iter(messages):find(function(it) return it:find(text, 1, true) end) end)
end

function open(file)
  vim.cmd.edit(vim.fn.fnameescape(file))
  await(function() return vim.lsp.get_clients({ bufnr = 0 }) end)
end

function type_over(lines)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
end

function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. text, 'c') > 0, text)
end

function ask(method, params)
  params = params or vim.lsp.util.make_position_params(0, 'utf-16')
  local buffer = vim.api.nvim_get_current_buf()
  local answer = assert(vim.lsp.get_clients({ bufnr = buffer })[1]:request_sync(method, params, 50000, buffer))
  assert(not answer.err, vim.inspect(answer.err))
  return answer.result
end

-- The text in a range of a file.
function text_at(uri, range)
  local buffer = vim.uri_to_bufnr(uri)
  vim.fn.bufload(buffer)
  local line = vim.api.nvim_buf_get_lines(buffer, range.start.line, range.start.line + 1, true)[1]
  local function byte(position) return vim.str_byteindex(line, 'utf-16', position.character) end
  return line:sub(byte(range.start) + 1, byte(range['end']))
end

-- Each error as the text that is underlined, and the message.
function errors()
  return vim.tbl_map(function(it)
    return { vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})[1], it.message }
  end, vim.diagnostic.get(0))
end

-- The lenses that the editor holds, each as `word: title`.
function lenses()
  local held = vim.lsp.codelens.get({ bufnr = 0 })
  table.sort(held, function(a, b) return a.lens.range.start.line < b.lens.range.start.line end)
  return vim.tbl_map(function(it)
    return text_at(vim.uri_from_bufnr(0), it.lens.range) .. ': ' .. it.lens.command.title
  end, held)
end

function lenses_with(text)
  return await(function() return table.concat(lenses(), '\n'):find(text, 1, true) and lenses() end)
end

-- The callers or callees of the method at the cursor: the name, the figures, the file, the word that
-- the item points at, and the lines of the calls.
function calls(direction)
  local item = ask('textDocument/prepareCallHierarchy')[1]
  return vim.tbl_map(function(call)
    local other = call.from or call.to
    local lines = vim.tbl_map(function(range) return range.start.line + 1 end, call.fromRanges)
    return { other.name, other.detail, vim.fs.basename(other.uri), text_at(other.uri, other.selectionRange), lines }
  end, ask('callHierarchy/' .. direction .. 'Calls', { item = item }))
end

function act(...)
  picks = { ... }
  vim.lsp.buf.code_action()
  await(function() return #picks == 0 end)
end

function tree()
  await(function() return vim.endswith(vim.api.nvim_buf_get_name(0), '.txt') end)
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

for line in io.lines() do
  local is_fine, value = pcall(assert(loadstring(line)))
  io.write('= ', vim.json.encode({ is_fine, value == nil and vim.NIL or value }), '\n')
  io.flush()
end
