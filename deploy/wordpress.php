<?php
/**
 * Plugin Name: dwell
 * Description: Adds dwell's tag, passes consent on, and sends each post's text when it is published.
 *
 * Save it as wp-content/mu-plugins/dwell.php. See docs/wordpress.md.
 */

defined('ABSPATH') || exit;
if (!defined('DWELL_URL')) {
    return;
}

add_action('wp_enqueue_scripts', function () {
    if (current_user_can('edit_posts')) {
        return; // The newsroom's own reading is left out.
    }
    wp_enqueue_script('dwell', DWELL_URL . '/dwell.js', [], null, ['strategy' => 'defer']);
    // Consent comes from any banner that uses the WP Consent API. With none, it is never given.
    wp_add_inline_script('dwell', <<<'JS'
        window.dwell ||= (...call) => (dwell.q ||= []).push(call);
        for (const name of ["DOMContentLoaded", "wp_consent_type_defined", "wp_listen_for_consent_change"]) {
            document.addEventListener(name, () => {
                // A banner that picks its rules by region asks plugins to wait until it has spoken.
                if (name == "DOMContentLoaded" && window.waitfor_consent_hook) return;
                const asked = window.wp_consent_type || window.consent_api?.consent_type;
                if (asked && window.wp_has_consent) dwell("consent", wp_has_consent("statistics"));
            });
        }
        JS, 'before');
});

// After the post's categories and tags are saved, and from cron, so that an editor never waits.
add_action('wp_after_insert_post', function ($id, $post) {
    if ($post->post_type === 'post' && $post->post_status === 'publish' && defined('DWELL_TOKEN')) {
        wp_schedule_single_event(time(), 'dwell_send', [$id, 0]);
    }
}, 10, 2);

add_action('dwell_send', function ($id, $tries) {
    $post = get_post($id);
    if (!$post || $post->post_status !== 'publish' || $post->post_password) {
        return;
    }
    $plain = fn($html) => html_entity_decode(wp_strip_all_tags($html), ENT_QUOTES | ENT_HTML5);
    $html = apply_filters('the_content', $post->post_content);
    $article = [
        'url' => get_permalink($post),
        'article_id' => $id,
        'title' => $plain(get_the_title($post)),
        'text' => $plain(preg_replace('~</(p|h\d|li|blockquote)>~i', "$0\n\n", $html)),
        'author' => get_the_author_meta('display_name', $post->post_author),
        'section' => $plain(get_the_category($id)[0]->name ?? ''),
        'tags' => array_map($plain, wp_get_post_tags($id, ['fields' => 'names'])),
        'published_at' => get_post_time('c', true, $post),
    ];
    $site = wp_parse_url(home_url(), PHP_URL_HOST);
    $answer = wp_remote_request(DWELL_URL . "/v1/sites/$site/articles", [
        'method' => 'PUT',
        'headers' => ['Authorization' => 'Bearer ' . DWELL_TOKEN],
        'body' => wp_json_encode([$article]),
    ]);
    $status = wp_remote_retrieve_response_code($answer);
    if ($status !== 200) {
        $why = is_wp_error($answer) ? $answer->get_error_message() : wp_remote_retrieve_body($answer);
        error_log("dwell did not take post $id: $why");
        if ((!$status || $status >= 500) && $tries < 6) {
            wp_schedule_single_event(time() + 60 * 3 ** $tries, 'dwell_send', [$id, $tries + 1]);
        }
    }
}, 10, 2);
